package io.verbena.rc;

import io.verbena.link.HopTelemetry;
import io.verbena.timer.Timers;
import io.verbena.verbs.CongestionControl;
import org.jspecify.annotations.Nullable;

/** Measures a connection's round trip and throughput, and keeps its latest telemetry. */
final class RttEstimator implements CongestionControl.Path {
  private static final long LEAST_INTERVAL_NANOS = 100_000;

  /** A shorter path holds too little to matter beside the peer's socket buffer. */
  private static final long LONG_PATH_NANOS = 500_000;

  private static final long EPOCH_NANOS = 100_000_000;

  final HopTelemetry stamp = new HopTelemetry();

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

  RttEstimator(Timers timers, int mtu) {
    this.timers = timers;
    this.mtu = mtu;
  }

  /**
   * Takes the round trip of a management datagram, or 0. It stands in until data is measured, and
   * may well be the only one that met no queue.
   */
  void onHandshake(long nanos) {
    if (nanos > 0) {
      least = least == 0 ? nanos : Math.min(least, nanos);
      smoothed = latest == 0 ? nanos : smoothed;
    }
  }

  /** The weights are TCP's. */
  void onRoundTrip(long nanos) {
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
      epochEnd = timers.now() + EPOCH_NANOS;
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

  void onDelivered(long bytes) {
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
  void forget() {
    latest = 0;
    least = 0;
    stamp.clear();
  }

  /** The time after which an answer is late. */
  long lateNanos() {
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
