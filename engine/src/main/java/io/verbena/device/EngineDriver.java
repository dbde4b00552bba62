package io.verbena.device;

import io.verbena.engine.Conductor;
import io.verbena.engine.Engine;
import io.verbena.memory.Memory;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import io.verbena.wait.ThreadScheduler;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Runs an engine: gives it the time and its packets, sends what it writes, and guards it. */
public interface EngineDriver extends ThreadScheduler, Conductor {
  /**
   * Starts running. If the engine or the link throws, no more packets move, and {@code onFailure}
   * is called on a thread that is in no engine.
   */
  void start(Engine engine, Consumer<Throwable> onFailure);

  /**
   * Gives the engine its thread, unless it has one. A device's first is activated as it starts, and
   * any other, inside the first, before it gets work.
   */
  default void activate() {}

  /** The share of the last quarter of a second in which the engine's own thread had work. */
  default double load() {
    return 0;
  }

  /**
   * From now on this engine takes the lock of another, so that the two may touch each other's
   * objects. Called inside both.
   */
  default void shareLockWith(EngineDriver first) {}

  /** The timers of the engine that is to be started. A fabric's engines share theirs. */
  default Timers timers() {
    return new Timers();
  }

  /** Takes the lock that guards the engine, and gives the engine the present time. */
  void lock();

  /** Sends every packet that the engine now has ready, and then releases its lock. */
  void flushAndUnlock();

  /** The caller found no completion, and lends its thread to look for packets. */
  void poll();

  /** A thread starts or stops blocking for packets that this loop has to receive for another. */
  default void addSleepers(int change) {}

  /**
   * The caller has stopped polling and waits for a callback, so the loop has to look for packets.
   */
  default void stopPolling() {}

  /** Takes the packets that a management packet may have overtaken. Called inside the engine. */
  default void catchUp() {}

  /** Starts receiving a multicast group on the interface of a GID. Called inside the engine. */
  void join(Gid group, int gidIndex);

  /** Called inside the engine. */
  void leave(Gid group, int gidIndex);

  /** A Java program's memory, as the engine is to reach it. Refuses what it could not reach. */
  Memory memoryOf(MemorySegment segment);

  /** All of a Java program's memory, with native addresses for offsets. */
  default Memory addressSpace() {
    throw VerbsErrors.unsupported(
        "A simulated device has no implicit on-demand paging. Register each segment.");
  }

  /** Stops, and releases the link. */
  void close();
}
