package io.verbena.udp;

/**
 * A second source of work for a device's thread, beside its sockets. Only that thread calls it.
 */
public interface Guest {
  /** A descriptor that is readable when the guest wants a turn. It must outlive the device. */
  int descriptor();

  /**
   * Takes a turn. Returns whether there was anything to do.
   *
   * @param woken whether the thread may have slept since the last turn
   */
  boolean serve(boolean woken);

  /** Whether the last turn gave news to a program that may be waiting for this very core. */
  boolean needsCore();

  /** The thread is about to sleep, so from now on new work must make the descriptor readable. */
  void prepareToSleep();

  /** Whether there is work that the descriptor may not show. */
  boolean hasWork();
}
