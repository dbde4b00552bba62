package io.verbena.shim.ring;

import io.verbena.queue.SendQueue;

/** A send queue that a program writes. The engine works on {@link SendCopies}. */
public interface SendRing extends SendQueue {
  /**
   * Copies the requests that the program has posted since the last call. False if some had to be
   * left behind, for a later call.
   */
  boolean fetch();

  /** Drops the requests that have not been fetched. All that were must have completed. */
  void discard();

  int capacity();

  int maxEntries();

  int maxInlineBytes();
}
