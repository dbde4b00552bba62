package io.verbena.rc;

import io.verbena.congestion.PeerBudget;
import io.verbena.congestion.RttEstimator;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.packet.header.Operation;
import io.verbena.qp.QpContext;
import io.verbena.timer.Timers;
import io.verbena.verbs.Counter;
import java.util.function.Supplier;

/**
 * Finds losses that no later packet shows: a tail, a last retransmission, an ACK. After a round
 * trip of silence it sends a PROBE, whose REPORT settles all that left before it. A needless one
 * costs two small packets, and none uses the program's retries.
 */
final class TailLossProber {
  /** While nothing is being lost, silence is far more likely a pause of the peer. */
  private static final long LOSS_FREE_NANOS = 2_000_000;

  private static final long LOSSY_NANOS = 100_000;
  private static final long LOSS_MEMORY_NANOS = 1_000_000_000;
  private static final long LONGEST_NANOS = 4_000_000_000L;
  private static final int MOST_DOUBLINGS = 20;

  // From so many unanswered PROBEs to so many, each tries another source port, and soon.
  private static final int FIRST_SEARCH = 5;
  private static final int LAST_SEARCH = 80;
  private static final long SEARCH_NANOS = 6_000_000;

  private final QpContext qp;
  private final Supplier<PeerBudget> budget;
  private final RttEstimator path;
  private final Timers.Timer timer;
  private long lossyUntil;
  private int probeTimeouts;
  private int unanswered;
  private boolean searching;
  private boolean due;

  TailLossProber(QpContext qp, RttEstimator path, Supplier<PeerBudget> budget, Runnable wake) {
    this.qp = qp;
    this.path = path;
    this.budget = budget;
    timer =
        qp.createTimer(
            () -> {
              onSilence();
              wake.run();
            });
  }

  /** One of several equal paths may be dead, and each direction has to find a live one. */
  private void onSilence() {
    Route route = qp.peer().route();
    due = true;
    probeTimeouts++;
    searching =
        ++unanswered >= FIRST_SEARCH
            && unanswered <= LAST_SEARCH
            && route.usesSourcePort()
            && budget.get().mayChangePort();
    if (searching) {
      route.changeSourcePort();
    }
  }

  /**
   * Each retransmission restarts the wait, so one that has grown past the ACK timeout never ends.
   */
  void onAckTimeout() {
    if (!searching && qp.peer().route().usesSourcePort()) {
      unanswered = FIRST_SEARCH - 1;
      onSilence();
    }
  }

  void onLoss() {
    lossyUntil = path.nowNanos() + LOSS_MEMORY_NANOS;
  }

  void onAnswer(boolean delivered) {
    probeTimeouts = delivered || searching ? 0 : probeTimeouts;
    unanswered = 0;
    searching = false;
  }

  /** Whether the timer has fired since the last delivery. */
  boolean hasWaited() {
    return probeTimeouts > 0;
  }

  private boolean isLossy() {
    return path.nowNanos() < lossyUntil;
  }

  /** Starts the wait afresh, or ends it. */
  void watch(boolean outstanding) {
    if (outstanding) {
      long late = Math.max(path.lateNanos(), budget.get().path().lateNanos());
      long wait = Math.clamp(late, isLossy() ? LOSSY_NANOS : LOSS_FREE_NANOS, LONGEST_NANOS);
      timer.startIn(
          searching
              ? Math.max(Math.min(wait, 4 * path.leastRoundTripNanos()), SEARCH_NANOS)
              : Math.min(LONGEST_NANOS, wait << Math.min(probeTimeouts, MOST_DOUBLINGS)));
    } else {
      timer.stop();
      due = false;
    }
  }

  /** A burst has left, and nothing follows it. On a lossy path its PROBE does not wait. */
  void onTail() {
    due |= isLossy();
  }

  boolean isDue() {
    return due;
  }

  void write(OutboundBatch out, int mark) {
    qp.peer().add(out, Operation.PROBE, 0, 0, mark);
    qp.engine().counters().increment(Counter.PROBES_SENT);
    due = false;
    watch(true);
  }

  void stop() {
    timer.release();
    due = false;
  }
}
