package io.verbena.sim;

import io.verbena.link.HopTelemetry;
import org.jspecify.annotations.Nullable;

/** The switch port before one device. Its queue is only the time at which it will be empty. */
final class BottleneckQueue {
  // Random early marking, by how full the queue is.
  private static final double MARK_FROM = 0.1;
  private static final double MARK_ALL_FROM = 0.8;
  private static final double MOST_CHANCE = 0.1;

  private double emptyNanos;
  private long sentBytes;

  static double markChance(Faults faults, long queuedBytes) {
    double full = (double) queuedBytes / faults.queueBytes;
    return full >= MARK_ALL_FROM
        ? 1
        : MOST_CHANCE * (full - MARK_FROM) / (MARK_ALL_FROM - MARK_FROM);
  }

  long queuedBytes(Faults faults, long now) {
    return (long) (Math.max(0, emptyNanos - now) * faults.bitsPerSecond / 8e9);
  }

  /** Queues a packet, and returns the time until it has left. */
  long send(Faults faults, long now, int bytes, @Nullable HopTelemetry stamp) {
    long queued = queuedBytes(faults, now);
    emptyNanos = Math.max(emptyNanos, (double) now) + bytes * 8e9 / faults.bitsPerSecond;
    sentBytes += bytes;
    if (stamp != null) {
      stamp.set(1, queued, sentBytes, (long) emptyNanos, faults.bitsPerSecond);
    }
    return (long) emptyNanos - now;
  }
}
