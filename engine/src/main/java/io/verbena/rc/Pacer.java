package io.verbena.rc;

import io.verbena.congestion.RttEstimator;
import io.verbena.timer.Timers;
import io.verbena.verbs.CongestionControl;

/** Spreads bursts of packets over time. With no rate to keep, it costs a comparison. */
final class Pacer {
  /** The most packets of one turn on the link. */
  static final int TURN = 256;

  // A burst lasts an eighth of the round trip, within these bounds.
  private static final long SHORTEST_BURST_NANOS = 10_000;
  private static final long LONGEST_BURST_NANOS = 1_000_000;

  private final RttEstimator path;
  private final Timers.Timer timer;
  private long dueNanos;

  /**
   * How late the timer last was. So much may be made up for, or a coarse timer would cap the rate.
   */
  private long lateNanos;

  Pacer(Timers timers, RttEstimator path, Runnable wake) {
    this.path = path;
    timer =
        timers.create(
            () -> {
              lateNanos = Math.clamp(path.nowNanos() - dueNanos, 0, LONGEST_BURST_NANOS);
              wake.run();
            });
  }

  /** How many packets may leave now. */
  int allowance(long bytesPerSecond) {
    if (bytesPerSecond == CongestionControl.UNLIMITED) {
      return TURN;
    }
    long burst =
        Math.clamp(path.smoothedRoundTripNanos() / 8, SHORTEST_BURST_NANOS, LONGEST_BURST_NANOS);
    return path.nowNanos() < dueNanos
        ? 0
        : Math.clamp((long) (bytesPerSecond * 1e-9 * burst / path.mtu()), 1, TURN);
  }

  void onSent(long bytes, long bytesPerSecond) {
    if (bytesPerSecond != CongestionControl.UNLIMITED) {
      dueNanos =
          Math.max(dueNanos, path.nowNanos() - lateNanos) + (long) (bytes * 1e9 / bytesPerSecond);
    }
  }

  /** There is something to send, and no allowance. */
  void wakeWhenDue() {
    timer.startIn(dueNanos - path.nowNanos());
  }

  /** Lets the next burst go at once. */
  void reset() {
    dueNanos = 0;
  }

  void stop() {
    timer.release();
  }
}
