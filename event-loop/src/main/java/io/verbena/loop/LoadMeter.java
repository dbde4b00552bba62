package io.verbena.loop;

/**
 * Measures how much of its time a loop's thread works. The fields are racy, which only blurs the
 * figure.
 */
final class LoadMeter {
  private static final long PERIOD_NANOS = 100_000_000;

  private long periodStart;
  private long busyNanos;
  private double lastLoad;

  void worked(long start, long end) {
    busyNanos += end - start;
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
