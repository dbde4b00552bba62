package io.verbena.udp;

import java.util.function.LongSupplier;

/**
 * Decides when a spinning thread gives up its core.
 *
 * <p>If the peer spins on the same core, only a prompt yield lets it answer. If a stranger computes
 * there, each yield hands it a whole time slice. How long a yield takes tells the two apart. The
 * fields are racy, which only moves a yield.
 */
@SuppressWarnings("ThreadPriorityCheck")
final class Yielder {
  private static final long PROMPT_NANOS = 10_000;
  private static final long RELUCTANT_NANOS = 200_000;
  private static final long TIME_SLICE_NANOS = 500_000;

  /** How long a stranger is assumed to stay after it was last seen. */
  private static final long MEMORY_NANOS = 20_000_000;

  private final LongSupplier clock;
  private long quietSince;
  private long strangerUntil;
  private boolean shared;

  Yielder(LongSupplier clock) {
    this.clock = clock;
  }

  void worked(long now) {
    quietSince = now;
  }

  /** A look for packets found none. */
  void idled(long now) {
    long patience = now < strangerUntil ? RELUCTANT_NANOS : shared ? 0 : PROMPT_NANOS;
    if (now - quietSince >= patience) {
      yieldCore(now);
    }
  }

  /** Somebody who may share the core has something to do. */
  void handOver(long now) {
    if (now >= strangerUntil) {
      yieldCore(now);
    }
  }

  private void yieldCore(long now) {
    Thread.yield();
    quietSince = clock.getAsLong();
    long took = quietSince - now;
    shared = took > PROMPT_NANOS / 4;
    if (took > TIME_SLICE_NANOS) {
      strangerUntil = quietSince + MEMORY_NANOS;
    }
  }
}
