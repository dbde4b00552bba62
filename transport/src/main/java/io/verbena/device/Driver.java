package io.verbena.device;

import io.verbena.engine.Engine;
import io.verbena.wait.Scheduler;
import java.util.function.Consumer;

/** Runs an engine: gives it the time and its packets, sends what it writes, and guards it. */
public interface Driver extends Scheduler {
  /**
   * Starts running. If the engine or the link throws, {@code onFailure} is called inside the
   * engine, and no more packets move.
   */
  void start(Engine engine, Consumer<Throwable> onFailure);

  /** Lets the calling thread into the engine, alone. */
  void enter();

  /** Sends what the engine now wants to send, and leaves it. */
  void exit();

  /** The caller found no completion, and lends its thread to look for packets. */
  void poll();

  /** Stops, and releases the link. */
  void close();
}
