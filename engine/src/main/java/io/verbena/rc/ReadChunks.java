package io.verbena.rc;

import io.verbena.queue.EntryRing;

/**
 * Where each unanswered request for responses ends. A standard peer does not pace READ responses,
 * so a long READ is asked for in chunks that fit the window. Once sent, their bounds never move: a
 * responder knows a duplicate only within the request that it first saw.
 */
final class ReadChunks {
  private final EntryRing<long[]> ends = new EntryRing<>(0, () -> new long[1]);

  void add(long end) {
    ends.addGrowing()[0] = end;
  }

  /** One past the last PSN of the chunk that has {@code psn}. */
  long endOf(long psn) {
    int index = 0;
    while (ends.get(index)[0] <= psn) {
      index++;
    }
    return ends.get(index)[0];
  }

  /** Forgets the oldest chunk if it ends before {@code psn}, and returns whether it does. */
  boolean removeIfEnd(long psn) {
    boolean answered = ends.get(0)[0] == psn;
    if (answered) {
      ends.remove();
    }
    return answered;
  }
}
