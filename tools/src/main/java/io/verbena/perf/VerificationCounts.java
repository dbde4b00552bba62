package io.verbena.perf;

/** Counts the messages that one end compared, and those that were wrong. */
final class VerificationCounts {
  private long compared;
  private long mismatched;

  void record(boolean intact) {
    compared++;
    if (!intact) {
      mismatched++;
    }
  }

  long compared() {
    return compared;
  }

  long mismatched() {
    return mismatched;
  }
}
