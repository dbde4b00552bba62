package io.verbena.loop;

/** A second source of work for a device's thread, beside its sockets. Only that thread calls it. */
public interface PollSource {
  /**
   * A descriptor that is readable when the source has work, and outlives the device. With none,
   * which is -1, whoever brings work has to enter the loop.
   */
  default int descriptor() {
    return -1;
  }

  /**
   * Takes a turn. Returns whether there was anything to do.
   *
   * @param woken whether the thread may have slept since the last turn
   */
  boolean serve(boolean woken);

  /**
   * Whether a program may be waiting for this very core.
   *
   * @param idle whether the thread has nothing to do; if it has, only news for a program counts
   */
  boolean needsCore(boolean idle);

  /** The thread is about to sleep, so from now on new work must make the descriptor readable. */
  void prepareToSleep();

  /** Whether there is work that the descriptor may not show. */
  boolean hasWork();
}
