package io.verbena.rc;

import io.verbena.engine.Engine;
import io.verbena.verbs.CongestionControl;

/**
 * How many packets a requester may have in flight, whatever its congestion control says: {@code
 * log_tx_psn_window} at most, no more than the wire and its share of the peer's socket buffer hold,
 * few at first, and fewer after a loss.
 */
final class SendWindow {
  private static final int FLOOR = 16;
  private static final int INITIAL = 64;

  /** How many packets have to get through for the window to grow by one. */
  private static final int GROWTH = 12;

  /** Queueing more than this at the peer gains nothing, and makes going back cost more. */
  private static final int MOST_QUEUED = 1024;

  /** Hosts delay packets by about this much with no congestion at all. */
  private static final long JITTER_NANOS = 1_000_000;

  private final Engine engine;
  private final RttEstimator path;
  private int most;
  private int least;
  private int buffer;
  private int size = INITIAL;
  private boolean doubling = true;
  private long delivered;
  private long nextCutNanos;

  SendWindow(Engine engine, RttEstimator path) {
    this.engine = engine;
    this.path = path;
  }

  void configure(int log, int packetsPerBuffer) {
    most = 1 << log;
    least = Math.min(FLOOR, most);
    buffer = packetsPerBuffer;
    size = Math.clamp(size, least, most);
  }

  /** The most PSNs from the oldest that is not acknowledged to the newest. */
  int most() {
    return most;
  }

  int limit() {
    int share = Math.clamp(buffer / Math.max(1, engine.activeRequesters()), least, MOST_QUEUED);
    return (int) Math.min(size, (long) share + path.pipePackets());
  }

  /** The rate that spreads a window over half a round trip, on a path long enough to need that. */
  long bytesPerSecond() {
    return path.isLong()
        ? (long) (2e9 * limit() * path.mtu() / path.smoothedRoundTripNanos())
        : CongestionControl.UNLIMITED;
  }

  /** Going back N sends the whole window again. */
  void onGoingBack() {
    shrinkTo(limit() / 2);
  }

  /**
   * A loss that is repaired by itself costs one packet of window, so growth outweighs up to 8% of
   * random loss. With a standing queue it is congestion, and the window also sheds that queue.
   */
  void onLost(int packets) {
    double kept = 1;
    if (path.nowNanos() >= nextCutNanos) {
      nextCutNanos = path.nowNanos() + path.smoothedRoundTripNanos();
      long roundTrip = Math.max(1, path.standingNanos());
      kept = Math.clamp((double) (path.leastRoundTripNanos() + JITTER_NANOS) / roundTrip, 0.5, 1);
    }
    shrinkTo((int) (kept * limit()) - packets);
  }

  private void shrinkTo(int packets) {
    size = Math.max(least, packets);
    doubling = false;
  }

  /** Doubles for each window that gets through, and after the first loss grows by a twelfth. */
  void onDelivered(int packets) {
    delivered += doubling ? (long) GROWTH * packets : packets;
    size = (int) Math.min(most, size + delivered / GROWTH);
    delivered %= GROWTH;
  }
}
