package io.verbena.device;

import io.verbena.engine.Engine;
import io.verbena.engine.Timers;
import io.verbena.verbs.Gid;
import io.verbena.wait.ThreadScheduler;
import java.util.function.Consumer;

/** Runs an engine: gives it the time and its packets, sends what it writes, and guards it. */
public interface EngineDriver extends ThreadScheduler {
  /**
   * Starts running. If the engine or the link throws, no more packets move, and {@code onFailure}
   * is called on a thread that is in no engine.
   */
  void start(Engine engine, Consumer<Throwable> onFailure);

  /** The timers of the engine that is to be started. A fabric's engines share theirs. */
  default Timers timers() {
    return new Timers();
  }

  /** Lets the calling thread into the engine, alone. */
  void lock();

  /** Sends what the engine now wants to send, and leaves it. */
  void flushAndUnlock();

  /** The caller found no completion, and lends its thread to look for packets. */
  void poll();

  /** Takes the packets that another loop has handed to this one. Called inside the engine. */
  default void catchUp() {}

  /** Starts receiving a multicast group on the interface of a GID. Called inside the engine. */
  void join(Gid group, int gidIndex);

  /** Called inside the engine. */
  void leave(Gid group);

  /** Stops, and releases the link. */
  void close();
}
