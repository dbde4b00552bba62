package io.verbena.congestion;

import io.verbena.verbs.CongestionControl;

/**
 * DCQCN (Zhu and others, 2015): a CNP cuts the rate, which then climbs back to where it was, and
 * beyond. Software has no line rate and no fixed round trip, so the first cut starts from the
 * measured rate, and periods and steps follow the round trip.
 */
public final class Dcqcn implements CongestionControl {
  public static final String NAME = "dcqcn";

  private static final long LEAST_PERIOD_NANOS = 55_000;
  private static final double GAIN = 1 / 16.0;

  // Periods since the last cut, after which the increase changes its kind.
  private static final int FAST_RECOVERY = 2;
  private static final int ADDITIVE = 32;
  private static final int HYPER = 128;

  /** In packets a period. */
  private static final double STEP = 0.4;

  /**
   * Flows of fewer packets a period take smaller steps, or together they would outrun the marks.
   */
  private static final double SMALL_FLOW = 40;

  public Dcqcn() {}

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public Signal signal() {
    return Signal.ECN;
  }

  @Override
  public Flow start(Path path) {
    return new ReactionPoint(path);
  }

  private static final class ReactionPoint implements Flow {
    private final Path path;
    private boolean limited;
    private double rate;
    private double target;
    private double alpha;
    private int periods;
    private long periodStart;

    ReactionPoint(Path path) {
      this.path = path;
    }

    private long period() {
      return Math.max(LEAST_PERIOD_NANOS, path.smoothedRoundTripNanos());
    }

    private double step() {
      return STEP * path.mtu() * 1e9 / period();
    }

    @Override
    public void onNotification() {
      increaseRate();
      if (!limited) {
        limited = true;
        rate = path.bytesPerSecond();
        alpha = 1;
      } else if (periods == 0) {
        return; // It is about packets that left before the last cut.
      }
      target = rate;
      rate = Math.max(step(), rate * (1 - alpha / 2));
      alpha += GAIN * (1 - alpha);
      periods = 0;
      periodStart = path.nowNanos();
    }

    @Override
    public void onSent() {
      increaseRate();
    }

    private void increaseRate() {
      while (limited && path.nowNanos() - periodStart >= period()) {
        periodStart += period();
        periods++;
        alpha *= 1 - GAIN;
        if (periods > ADDITIVE) {
          target += Math.max(step(), target / 16);
        } else if (periods > FAST_RECOVERY) {
          double packets = rate * 1e-9 * period() / path.mtu();
          target += step() * Math.sqrt(Math.min(1, packets / SMALL_FLOW));
        }
        rate = (rate + target) / 2;
        limited = periods < HYPER;
      }
    }

    @Override
    public long bytesPerSecond() {
      return limited ? (long) rate : UNLIMITED;
    }
  }
}
