package io.verbena.link;

import io.verbena.verbs.CongestionControl;

/** What one switch port stamped on a packet. Mutable, so that it can be reused. */
public final class HopTelemetry implements CongestionControl.Hop {
  private int id;
  private long queueBytes;
  private long sentBytes;
  private long timeNanos;
  private long bitsPerSecond;

  /** Sets all that {@link CongestionControl.Hop} describes. The rate is above 0. */
  public void set(int id, long queueBytes, long sentBytes, long timeNanos, long bitsPerSecond) {
    this.id = id;
    this.queueBytes = queueBytes;
    this.sentBytes = sentBytes;
    this.timeNanos = timeNanos;
    this.bitsPerSecond = bitsPerSecond;
  }

  public void copyOf(HopTelemetry other) {
    set(other.id, other.queueBytes, other.sentBytes, other.timeNanos, other.bitsPerSecond);
  }

  public void clear() {
    bitsPerSecond = 0;
  }

  public boolean isStamped() {
    return bitsPerSecond > 0;
  }

  @Override
  public int id() {
    return id;
  }

  @Override
  public long queueBytes() {
    return queueBytes;
  }

  @Override
  public long sentBytes() {
    return sentBytes;
  }

  @Override
  public long timeNanos() {
    return timeNanos;
  }

  @Override
  public long bitsPerSecond() {
    return bitsPerSecond;
  }
}
