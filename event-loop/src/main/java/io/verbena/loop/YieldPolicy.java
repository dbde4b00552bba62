package io.verbena.loop;

import java.util.function.LongSupplier;

/**
 * Decides when a spinning thread gives up its core.
 *
 * <p>If the peer spins on the same core, only a prompt yield lets it answer. If another program
 * computes there, each yield hands it a whole time slice. How long a yield takes tells the two
 * apart. The fields are racy, which only moves a yield.
 */
@SuppressWarnings("ThreadPriorityCheck")
final class YieldPolicy {
  private static final long MIN_SPIN_NANOS = 10_000;
  private static final long CONTENDED_SPIN_NANOS = 200_000;

  /** Once a yield has found nobody waiting: longer than a round trip, which a yield would delay. */
  private static final long UNSHARED_SPIN_NANOS = 40_000;

  private static final long TIME_SLICE_NANOS = 500_000;

  // How long contention is assumed to last after it was seen: longer if it recurs at once.
  private static final long MIN_CONTENTION_NANOS = 2_000_000;
  private static final long MAX_CONTENTION_NANOS = 512_000_000;

  private final LongSupplier clock;
  private long quietSince;
  private long contendedUntil;
  private long contentionNanos = MIN_CONTENTION_NANOS;
  private long spinNanos = MIN_SPIN_NANOS;

  YieldPolicy(LongSupplier clock) {
    this.clock = clock;
  }

  void worked(long now) {
    quietSince = now;
  }

  /** Whether to sleep until a packet, in place of spinning: another program wants the core. */
  boolean shouldBlock(long now) {
    return now < contendedUntil && now - quietSince >= MIN_SPIN_NANOS;
  }

  /** A look for packets found none. */
  void idled(long now) {
    if (now - quietSince >= (now < contendedUntil ? CONTENDED_SPIN_NANOS : spinNanos)) {
      yieldCore(now);
    }
  }

  /** Yields to a thread that needs the core, unless it is contended. Returns whether it did. */
  boolean handOver(long now) {
    boolean safe = now >= contendedUntil;
    if (safe) {
      yieldCore(now);
    }
    return safe;
  }

  private void yieldCore(long now) {
    Thread.yield();
    quietSince = clock.getAsLong();
    long took = quietSince - now;
    spinNanos =
        took > MIN_SPIN_NANOS / 4
            ? 0
            : Math.clamp(2 * spinNanos, MIN_SPIN_NANOS, UNSHARED_SPIN_NANOS);
    if (took > TIME_SLICE_NANOS) {
      contentionNanos =
          now - contendedUntil < TIME_SLICE_NANOS
              ? Math.min(4 * contentionNanos, MAX_CONTENTION_NANOS)
              : MIN_CONTENTION_NANOS;
      contendedUntil = quietSince + contentionNanos;
    }
  }
}
