package io.verbena.fault;

import io.verbena.link.HopTelemetry;
import org.jspecify.annotations.Nullable;

/** A switch port that sends at a rate. Its queue is only the time at which it will be empty. */
public final class BottleneckQueue {
  // Random early marking, by how full the queue is.
  private static final double MARK_FROM = 0.1;
  private static final double MARK_ALL_FROM = 0.8;
  private static final double MOST_CHANCE = 0.1;

  private double emptyNanos;
  private long sentBytes;

  public static double markChance(Impairment path, long queuedBytes) {
    double full = (double) queuedBytes / path.queueBytes();
    return full >= MARK_ALL_FROM
        ? 1
        : MOST_CHANCE * (full - MARK_FROM) / (MARK_ALL_FROM - MARK_FROM);
  }

  public long queuedBytes(Impairment path, long now) {
    return (long) (Math.max(0, emptyNanos - now) * path.bitsPerSecond() / 8e9);
  }

  /** Queues a packet, and returns the time until it has left. */
  public long send(Impairment path, long now, int bytes, @Nullable HopTelemetry stamp) {
    long queued = queuedBytes(path, now);
    emptyNanos = Math.max(emptyNanos, (double) now) + bytes * 8e9 / path.bitsPerSecond();
    sentBytes += bytes;
    if (stamp != null) {
      stamp.set(1, queued, sentBytes, (long) emptyNanos, path.bitsPerSecond());
    }
    return (long) emptyNanos - now;
  }
}
