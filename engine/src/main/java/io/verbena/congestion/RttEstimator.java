package io.verbena.congestion;

import io.verbena.link.HopTelemetry;
import io.verbena.timer.Timers;
import io.verbena.verbs.CongestionControl;
import org.jspecify.annotations.Nullable;

/**
 * Measures the round trip and throughput of a connection or a peer, and keeps its latest telemetry.
 */
public final class RttEstimator implements CongestionControl.Path {
  private static final long LEAST_INTERVAL_NANOS = 100_000;

  /** A shorter path holds too little to matter beside the peer's socket buffer. */
  private static final long LONG_PATH_NANOS = 500_000;

  private static final long LEAST_EPOCH_NANOS = 5_000_000;

  public final HopTelemetry stamp = new HopTelemetry();

  private final Timers timers;
  private final int mtu;
  private long latest;
  private long smoothed;
  private long variation;
  private long least;
  private long epochEnd;
  private long leastOfEpoch;
  private long leastOfLastEpoch;
  private long intervalStart;
  private long intervalBytes;
  private long bytesPerSecond;

  public RttEstimator(Timers timers, int mtu) {
    this.timers = timers;
    this.mtu = mtu;
  }

  /**
   * Takes the round trip of a management datagram, or 0. It stands in until data is measured, and
   * may well be the only one that met no queue.
   */
  public void onHandshake(long nanos) {
    if (nanos > 0) {
      least = least == 0 ? nanos : Math.min(least, nanos);
      smoothed = latest == 0 ? nanos : smoothed;
    }
  }

  /** The weights are TCP's. */
  public void onRoundTrip(long nanos) {
    boolean first = latest == 0;
    latest = Math.max(1, nanos);
    if (first) {
      smoothed = latest;
      variation = latest / 2;
    }
    least = least == 0 ? latest : Math.min(least, latest);
    variation += (Math.abs(latest - smoothed) - variation) / 4;
    smoothed += (latest - smoothed) / 8;
    if (timers.now() >= epochEnd) {
      epochEnd = timers.now() + Math.max(LEAST_EPOCH_NANOS, smoothed);
      leastOfLastEpoch = leastOfEpoch;
      leastOfEpoch = latest;
    }
    leastOfEpoch = Math.min(leastOfEpoch, latest);
  }

  /**
   * The least round trip of late. A busy host lets some packets through at once; a full queue,
   * none.
   */
  long standingNanos() {
    return Math.min(leastOfEpoch, leastOfLastEpoch);
  }

  public void onDelivered(long bytes) {
    long elapsed = timers.now() - intervalStart;
    if (elapsed >= interval()) {
      bytesPerSecond = (long) (intervalBytes * 1e9 / elapsed);
      intervalStart = timers.now();
      intervalBytes = 0;
    }
    intervalBytes += bytes;
  }

  private long interval() {
    return Math.max(LEAST_INTERVAL_NANOS, smoothed);
  }

  /** The path has changed. */
  public void forget() {
    latest = 0;
    least = 0;
    stamp.clear();
  }

  /** The time after which an answer is late. */
  public long lateNanos() {
    return smoothed + Math.max(2 * variation, smoothed / 4);
  }

  boolean isLong() {
    return latest > 0 && least >= LONG_PATH_NANOS;
  }

  /** The packets that are on the wire, and in no queue, at the present rate. */
  int pipePackets() {
    return isLong() ? (int) (bytesPerSecond * 1e-9 * least / mtu) : 0;
  }

  @Override
  public long nowNanos() {
    return timers.now();
  }

  @Override
  public int mtu() {
    return mtu;
  }

  @Override
  public long roundTripNanos() {
    return latest;
  }

  @Override
  public long smoothedRoundTripNanos() {
    return smoothed;
  }

  @Override
  public long leastRoundTripNanos() {
    return least;
  }

  @Override
  public long bytesPerSecond() {
    return Math.max(bytesPerSecond, (long) (intervalBytes * 1e9 / interval()));
  }

  @Override
  public CongestionControl.@Nullable Hop hop() {
    return stamp.isStamped() ? stamp : null;
  }
}
