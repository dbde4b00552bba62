package io.verbena.rc;

import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.Operation;
import io.verbena.qp.QpContext;
import io.verbena.timer.Timers;
import io.verbena.verbs.Counter;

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

  private final QpContext qp;
  private final RttEstimator path;
  private final Timers.Timer timer;
  private long lossyUntil;
  private int probeTimeouts;
  private boolean due;

  TailLossProber(QpContext qp, RttEstimator path, Runnable wake) {
    this.qp = qp;
    this.path = path;
    timer =
        qp.engine()
            .timers()
            .create(
                () -> {
                  due = true;
                  probeTimeouts++;
                  wake.run();
                });
  }

  void onLoss() {
    lossyUntil = path.nowNanos() + LOSS_MEMORY_NANOS;
  }

  void onDelivered() {
    probeTimeouts = 0;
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
      long wait = Math.max(isLossy() ? LOSSY_NANOS : LOSS_FREE_NANOS, path.lateNanos());
      timer.startIn(
          Math.min(LONGEST_NANOS, Math.min(LONGEST_NANOS, wait) << Math.min(probeTimeouts, 20)));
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
