package io.verbena.loop;

/**
 * Measures how much of its time a loop's thread works. The fields are racy, which only blurs the
 * figure.
 */
final class LoadMeter {
  private static final long PERIOD_NANOS = 250_000_000;

  /** A longer step has loaded classes or lost its core, which another thread would not mend. */
  private static final long LONGEST_STEP_NANOS = 1_000_000;

  private long periodStart;
  private long busyNanos;
  private double lastLoad;

  void worked(long start, long end) {
    busyNanos += Math.min(end - start, LONGEST_STEP_NANOS);
    if (end - periodStart >= PERIOD_NANOS) {
      lastLoad = (double) busyNanos / (end - periodStart);
      periodStart = end;
      busyNanos = 0;
    }
  }

  /** From 0 to 1, in the last whole period. */
  double load(long now) {
    return now - periodStart < 2 * PERIOD_NANOS ? lastLoad : 0;
  }
}
