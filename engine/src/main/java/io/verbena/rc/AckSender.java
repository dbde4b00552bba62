package io.verbena.rc;

import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpPeer;
import io.verbena.timer.Timers;
import io.verbena.verbs.Counter;

/**
 * The one ACK or NAK that a responder owes. A later one replaces an earlier, since each covers all
 * PSNs before its own; that is all there is to coalescing.
 */
final class AckSender {
  private enum Owed {
    NOTHING,
    ACK,
    NAK
  }

  private final QpContext qp;
  private final QpPeer peer;
  private final SackReporter reporter;
  private final Runnable wake;
  private final Timers.Timer hold;

  private Owed owed = Owed.NOTHING;
  private int nak;
  private long nakPsn;

  /** Whether the program answers messages, so that an ACK can wait to ride with the answer. */
  private boolean programAnswers;

  private boolean delivered;

  /** Whether the program has answered a message that the owed ACK is for. */
  private boolean answered;

  AckSender(QpContext qp, SackReporter reporter, Runnable wake) {
    this.reporter = reporter;
    this.qp = qp;
    this.peer = qp.peer();
    this.wake = wake;
    this.hold = qp.engine().timers().create(this::stopWaiting);
  }

  /** Owes an ACK, unless a NAK, which says as much, is owed already. */
  void ack() {
    if (owed == Owed.NOTHING) {
      owed = Owed.ACK;
      wake.run();
    }
  }

  void nak(int syndrome, long psn) {
    owed = Owed.NAK;
    nak = syndrome;
    nakPsn = psn;
    wake.run();
  }

  boolean owesNak() {
    return owed == Owed.NAK;
  }

  /** Owes nothing, because a response or a new ACK will say all that there is to say. */
  void cancel() {
    owed = Owed.NOTHING;
    hold.stop();
    answered = false;
  }

  void messageDelivered() {
    delivered = true;
  }

  void programAnswered() {
    programAnswers |= delivered;
    answered |= delivered && owed == Owed.ACK;
    delivered = false;
  }

  /** Unless ACKs wait for replies, none may follow one: programs count on a card's order. */
  boolean precedesReply() {
    return answered && qp.engine().ackDelayNanos() == 0;
  }

  private void stopWaiting() {
    programAnswers = false;
    wake.run();
  }

  /**
   * Sends what is owed. Returns whether it still has to, for want of room.
   *
   * @param piggyback whether packets for the peer are leaving anyway
   */
  boolean transmit(OutboundBatch out, boolean piggyback, long expectedPsn, int msn) {
    if (owed == Owed.NOTHING && !reporter.isOwed()) {
      return false;
    }
    long delay = peer.route().isDirect() ? 0 : qp.engine().ackDelayNanos();
    if (owed == Owed.ACK
        && programAnswers
        && delivered
        && !piggyback
        && delay > 0
        && !reporter.isOwed()) {
      if (!hold.isRunning()) {
        hold.startIn(delay);
      }
      return false;
    }
    if (!out.hasRoom()) {
      return true;
    }
    boolean ack = owed != Owed.NAK;
    if (qp.engine().isPolled()) {
      out.keepLonePacketApart();
    }
    Packet packet =
        ack && reporter.hasNews()
            ? reporter.write(out, expectedPsn)
            : peer.add(out, Operation.ACKNOWLEDGE, 0, 0, ack ? expectedPsn - 1 : nakPsn);
    packet.aeth().set(ack ? AethSyndrome.ack(qp.queues().credits()) : nak, msn);
    reporter.clear();
    if (!ack) {
      qp.engine().counters().increment(counterOf(nak));
    }
    cancel();
    return false;
  }

  private static Counter counterOf(int nak) {
    if (AethSyndrome.kind(nak) == AethSyndrome.RNR_NAK) {
      return Counter.RNR_NAKS_SENT;
    }
    return nak == AethSyndrome.NAK_PSN_SEQUENCE
        ? Counter.SEQUENCE_NAKS_SENT
        : Counter.ERROR_NAKS_SENT;
  }

  /** What is owed still goes out: a program that closes on its last message has received it. */
  void stop() {
    hold.release();
    stopWaiting();
  }
}
