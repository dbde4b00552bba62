package io.verbena.congestion;

/**
 * How many packets the path to one peer takes, as its losses show. Loss on a path that shows
 * congestion is answered as CUBIC answers it (RFC 9438), so that TCP gets its share. Any other loss
 * passes for noise, and costs one packet.
 */
final class CongestionWindow {
  private static final int INITIAL = 16;
  private static final int FLOOR = 2;

  /** Noise does not end slow start below this window. */
  private static final int NOISY_SLOW_START = 128;

  /** With only noise, how many packets have to get through for the window to grow by one. */
  private static final int GROWTH = 12;

  // CUBIC's factor on loss, its scale in packets a second cubed, and its gain in a round trip.
  private static final double BETA = 0.7;
  private static final double C = 0.4;
  private static final double RENO_GAIN = 3 * (1 - BETA) / (1 + BETA);

  /** Hosts delay packets by about this much with no congestion at all. */
  private static final long JITTER_NANOS = 1_000_000;

  // A full queue drops many packets in a row, or a large share of them, and noise does neither.
  private static final int CONGESTED_RUN = 8;
  private static final double CONGESTED_LOSS = 0.3;
  private static final double LOSS_WEIGHT = 1 / 128.0;

  private static final long LEAST_MEMORY_NANOS = 200_000_000;
  private static final int ROUND_TRIPS_OF_RELIEF = 4;

  private final RttEstimator path;
  private double size = INITIAL;
  private double slowStartEnd = Double.MAX_VALUE;
  private double lossRate;
  private long congestedUntil;
  private long cutNanos;

  // CUBIC's curve reaches the window `plateau` at `plateauNanos`, if that is not 0.
  private double plateau;
  private long plateauNanos;

  CongestionWindow(RttEstimator path) {
    this.path = path;
  }

  int size() {
    return (int) size;
  }

  /** Grows the window, up to {@code most}. One that is not in use only makes up for noise. */
  void onDelivered(int packets, boolean inUse, int most) {
    lossRate *= Math.max(0, 1 - packets * LOSS_WEIGHT);
    if (size >= most || (!inUse && lossRate < LOSS_WEIGHT / 8)) {
      return;
    }
    if (size < slowStartEnd && !hasQueue()) {
      size += packets;
    } else if (hasQueue() || path.nowNanos() < congestedUntil) {
      size += packets * Math.max(RENO_GAIN, Math.min(cubicTarget() - size, size / 2)) / size;
    } else {
      size += (double) packets / GROWTH;
      plateauNanos = 0;
    }
    size = Math.min(size, most);
  }

  private double cubicTarget() {
    if (plateauNanos == 0) {
      plateau = size;
      plateauNanos = path.nowNanos();
    }
    double seconds = (path.nowNanos() - plateauNanos) * 1e-9;
    return plateau + C * seconds * seconds * seconds;
  }

  private boolean hasQueue() {
    long least = path.leastRoundTripNanos();
    return path.standingNanos() - least > Math.max(JITTER_NANOS, least / 4);
  }

  /**
   * Notes a loss, of which {@code run} packets were in a row, and returns whether it is congestion.
   * Soon after congestion any loss is, unless it shows that the last cut has not helped.
   *
   * @param fresh whether the packets left after the last cut
   */
  boolean isCongestion(int packets, int run, boolean fresh) {
    long now = path.nowNanos();
    long roundTrip = path.smoothedRoundTripNanos();
    lossRate += (1 - lossRate) * Math.min(1, packets * LOSS_WEIGHT);
    if (hasQueue() || run >= CONGESTED_RUN || lossRate > CONGESTED_LOSS) {
      congestedUntil = now + Math.max(LEAST_MEMORY_NANOS, 16 * roundTrip);
    } else if (fresh && now - cutNanos < ROUND_TRIPS_OF_RELIEF * roundTrip) {
      congestedUntil = 0;
    }
    return now < congestedUntil;
  }

  /** Answers congestion, of which {@code inUse} is the part of the window that caused it. */
  void cut(int inUse) {
    cutNanos = path.nowNanos();
    plateau = inUse;
    plateauNanos = path.nowNanos() + (long) (1e9 * Math.cbrt(plateau * (1 - BETA) / C));
    size = Math.max(FLOOR, BETA * inUse);
    slowStartEnd = size;
  }

  /** Answers noise, which never takes the window below its first size. */
  void shrink(int inUse, int packets) {
    size = Math.max(Math.min(size, INITIAL), inUse - packets);
    slowStartEnd = Math.max(size, Math.min(slowStartEnd, NOISY_SLOW_START));
  }

  /** Nothing is known of a path that has been idle or silent, so slow start tries it again. */
  void restart(boolean silent) {
    slowStartEnd = Math.max(slowStartEnd, size);
    size = Math.min(size, silent ? FLOOR : INITIAL);
  }
}
