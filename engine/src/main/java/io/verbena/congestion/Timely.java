package io.verbena.congestion;

import io.verbena.verbs.CongestionControl;

/**
 * TIMELY (Mittal and others, 2015): the rate follows the round trip and its gradient. The original
 * has no single fixed point and so is unfair; this has the repair of Zhu and others (2016), in
 * which the gradient only weighs a step up against a cut in proportion to the delay.
 */
public final class Timely implements CongestionControl {
  /** Delays are measured against the least round trip, but hosts alone jitter by about this. */
  private static final long LEAST_UNIT_NANOS = 200_000;

  // Queueing delays, in units: below the first the rate rises, and above the second it is cut.
  private static final double LOW = 0.15;
  private static final double HIGH = 0.7;

  private static final double BETA = 0.25;
  private static final double BETA_ABOVE_HIGH = 0.8;
  private static final double SMOOTHING = 0.5;

  /** In packets a unit. */
  private static final double STEP = 0.6;

  // Updates in a row with no queue, after which the increase is hyperactive, and the limit ends.
  private static final int HYPER = 5;
  private static final int LIMIT_ENDS = 256;

  public Timely() {}

  @Override
  public String name() {
    return "timely";
  }

  @Override
  public Signal signal() {
    return Signal.DELAY;
  }

  @Override
  public Flow start(Path path) {
    return new Rate(path);
  }

  private static final class Rate implements Flow {
    private final Path path;
    private int updatesWithoutQueue = LIMIT_ENDS;
    private double rate;
    private double lastDelay;
    private double gradient;
    private long nextUpdate;

    Rate(Path path) {
      this.path = path;
    }

    @Override
    public void onRoundTrip() {
      if (path.nowNanos() < nextUpdate) {
        return;
      }
      long unit = Math.max(LEAST_UNIT_NANOS, path.leastRoundTripNanos());
      double delay = (double) (path.roundTripNanos() - path.leastRoundTripNanos()) / unit;
      double step = STEP * path.mtu() * 1e9 / unit;
      nextUpdate = path.nowNanos() + unit;
      gradient += SMOOTHING * (delay - lastDelay - gradient);
      lastDelay = delay;
      if (delay < LOW) {
        updatesWithoutQueue = Math.min(LIMIT_ENDS, updatesWithoutQueue + 1);
        rate +=
            updatesWithoutQueue > HYPER && updatesWithoutQueue < LIMIT_ENDS
                ? Math.max(step, rate / 32)
                : step;
        return;
      }
      // A rate that is not being reached would take many cuts to matter.
      rate =
          updatesWithoutQueue == LIMIT_ENDS
              ? path.bytesPerSecond()
              : Math.min(rate, 2.0 * path.bytesPerSecond());
      updatesWithoutQueue = 0;
      if (delay > HIGH) {
        rate *= 1 - BETA_ABOVE_HIGH * (delay - HIGH) / (delay + 1) - BETA * (HIGH - LOW) / 2;
      } else {
        double weight = Math.clamp(2 * gradient + 0.5, 0, 1);
        rate = step * (1 - weight) + rate * (1 - BETA * weight * (delay - LOW));
      }
      rate = Math.max(step, rate);
    }

    @Override
    public long bytesPerSecond() {
      return updatesWithoutQueue == LIMIT_ENDS ? UNLIMITED : (long) rate;
    }
  }
}
