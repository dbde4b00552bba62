package io.verbena.shim;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.Libc;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.TimeUnit;

/**
 * Notices when the daemon's thread has to share its core. Pollers then nap, since one that only
 * yields still looks busy to the scheduler, which would leave the daemon where it is.
 */
final class CoreContentionDetector {
  private static final long SAMPLE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);
  private static final long MEMORY_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** The kernel's own housekeeping takes the core less often than this. */
  private static final long NANOS_PER_SWITCH = TimeUnit.MILLISECONDS.toNanos(2);

  private static final MemorySegment GETRUSAGE = Libc.function("getrusage");
  private static final int RUSAGE_THREAD = 1;
  private static final int INVOLUNTARY_SWITCHES = 136;

  private final MemorySegment usage = Libc.allocate(INVOLUNTARY_SWITCHES + Long.BYTES);
  private long sampledAt;
  private long switches;
  private long crowdedUntil;

  /** Called often, on the daemon's thread. */
  boolean isCrowded(long now) {
    if (now - sampledAt >= SAMPLE_NANOS) {
      Libc.bare(GETRUSAGE, RUSAGE_THREAD, usage.address(), 0, 0, 0);
      long before = switches;
      switches = usage.get(JAVA_LONG, INVOLUNTARY_SWITCHES);
      if ((switches - before) * NANOS_PER_SWITCH > now - sampledAt) {
        crowdedUntil = now + MEMORY_NANOS;
      }
      sampledAt = now;
    }
    return now < crowdedUntil;
  }
}
