package io.verbena.rc;

import io.verbena.engine.Dma;
import io.verbena.engine.EngineCounters;
import io.verbena.link.InboundPacket;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.qp.MessageSegmenter;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpPeer;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;

/** Reads the peer's responses: what each acknowledges, and whether it shows a loss or an error. */
final class Completer {
  private final QpContext qp;
  private final Requester requester;
  private final LossDetector lossDetector;
  private final SackScoreboard scoreboard;
  private final QpPeer peer;
  private final Dma dma;
  private final EngineCounters counters;

  /** Whether READ responses have been scattered and not committed. */
  private boolean uncommitted;

  private boolean gotResponse;

  Completer(QpContext qp, Requester requester) {
    this.qp = qp;
    this.requester = requester;
    this.lossDetector = requester.lossDetector;
    this.scoreboard = lossDetector.scoreboard;
    this.peer = qp.peer();
    this.dma = qp.engine().dma();
    this.counters = qp.engine().counters();
  }

  void receive(InboundPacket inbound) {
    Packet packet = inbound.packet();
    long acked = requester.acked();
    long psn = acked + Psn.distance(packet.bth().psn(), (int) acked);
    boolean report = packet.operation() == Operation.REPORT;
    boolean acknowledge = report || packet.operation() == Operation.ACKNOWLEDGE;
    boolean ack = acknowledge && AethSyndrome.kind(packet.aeth().syndrome()) == AethSyndrome.ACK;
    // An ACK of the last acknowledged PSN is still news: it carries credits.
    if (psn >= requester.high() || psn < (ack ? acked - 1 : acked)) {
      counters.increment(Counter.DROPPED_STALE_RESPONSE);
      return;
    }
    if (report && !(ack && lossDetector.onReport(packet, psn + 1, requester.high()))) {
      counters.increment(Counter.DROPPED_BAD_REPORT);
      return;
    }
    gotResponse = true;
    if (!acknowledgeBefore(ack ? psn + 1 : psn)) {
      onEarly(inbound, psn, acknowledge, ack);
    } else if (ack) {
      requester.onCredits(AethSyndrome.credits(packet.aeth().syndrome()));
    } else if (acknowledge) {
      onNak(packet.aeth().syndrome());
    } else {
      onResponse(inbound, psn);
    }
  }

  /** Takes the MIDDLE responses that are next, and returns how many. */
  int receiveRun(InboundPacket inbound, int count, int stride) {
    Packet first = inbound.packet();
    long psn = requester.acked();
    if (first.bth().psn() != (psn & Psn.MASK)
        || psn == requester.high()
        || first.payloadLength() != peer.mtu()
        || !requester.oldest().isRead()
        || psn + count >= requester.chunkEnd(psn)) {
      return 0;
    }
    SendWqe wqe = requester.oldest();
    gotResponse = true;
    if (dma.scatterRun(
        qp.accessor(), wqe, (psn - wqe.firstPsn) * peer.mtu(), inbound, count, stride)) {
      uncommitted = true;
      requester.advance(wqe, psn + count);
      return count;
    }
    if (dma.isAbsent()) {
      return 0;
    }
    failOnMemory(wqe);
    return 1;
  }

  /** Takes what has come before the response to an earlier READ or atomic. */
  private void onEarly(InboundPacket inbound, long psn, boolean acknowledge, boolean ack) {
    if (!lossDetector.isSelective()) {
      counters.increment(Counter.DROPPED_OUT_OF_SEQUENCE);
      requester.onGap();
      return;
    }
    // A NAK is dropped: its request will be found missing, and get another.
    scoreboard.onExecuted(acknowledge && !ack ? psn : psn + 1);
    if (!ack) {
      boolean held = !acknowledge && scoreboard.responses.put(psn, inbound);
      counters.increment(held ? Counter.HELD_PACKETS : Counter.DROPPED_OUT_OF_SEQUENCE);
    }
  }

  private void onResponse(InboundPacket inbound, long psn) {
    if (inbound.packet().operation() == Operation.ATOMIC_ACKNOWLEDGE) {
      onAtomicAck(inbound.packet(), psn);
    } else {
      onReadResponse(inbound, psn);
    }
  }

  /**
   * Any response acknowledges the requests before it. It cannot stand in for the response to a READ
   * or an atomic, though: that one was lost, and false is returned.
   */
  private boolean acknowledgeBefore(long psn) {
    while (requester.acked() < psn) {
      SendWqe oldest = requester.oldest();
      if (oldest.needsResponse()) {
        return false;
      }
      requester.advance(oldest, Math.min(psn, oldest.endPsn));
    }
    return true;
  }

  private void onNak(int syndrome) {
    if (AethSyndrome.kind(syndrome) == AethSyndrome.RNR_NAK) {
      counters.increment(Counter.RNR_NAKS_RECEIVED);
      requester.onRnrNak(AethSyndrome.rnrDelayNanos(syndrome));
    } else if (syndrome == AethSyndrome.NAK_PSN_SEQUENCE) {
      counters.increment(Counter.SEQUENCE_NAKS_RECEIVED);
      requester.onGap();
    } else {
      counters.increment(Counter.ERROR_NAKS_RECEIVED);
      onErrorNak(syndrome, requester.oldest());
    }
  }

  private void onErrorNak(int syndrome, SendWqe wqe) {
    long bytes =
        switch (wqe.kind) {
          case FLUSH -> wqe.swapOrAdd;
          case ATOMIC_WRITE -> Long.BYTES;
          default -> wqe.length();
        };
    String refused = "%s refused a %s of %d bytes".formatted(peer, wqe.kind, bytes);
    boolean xrc = qp.parts().type() == QueuePairType.XRC_SEND;
    switch (syndrome) {
      case AethSyndrome.NAK_INVALID_REQUEST ->
          qp.failSend(
              CompletionStatus.REMOTE_INVALID_REQUEST,
              refused
                  + " as invalid. Check "
                  + (xrc ? "the shared queue's number, " : "")
                  + likelyCauses(wqe)
                  + ".");
      case AethSyndrome.NAK_REMOTE_ACCESS ->
          qp.failSend(
              CompletionStatus.REMOTE_ACCESS_ERROR,
              "%s at 0x%x with key 0x%08x. Check the key, the range, and the rights of the peer's region."
                  .formatted(refused, wqe.remoteAddress, wqe.rkey));
      case AethSyndrome.NAK_REMOTE_OPERATIONAL ->
          qp.failSend(
              CompletionStatus.REMOTE_OPERATION_ERROR,
              refused
                  + " for a fault of its own, such as a receive outside its regions, or in a process that has ended.");
      default -> badResponse("a NAK with the reserved syndrome 0x%02x".formatted(syndrome));
    }
  }

  private static String likelyCauses(SendWqe wqe) {
    if (wqe.isSend()) {
      return "that the peer's receive is long enough, and that both ends have the same path_mtu";
    }
    if (!wqe.needsResponse()) {
      return "the peer's qp_access_flags, and that both ends have the same path_mtu";
    }
    return (wqe.isAtomic() || wqe.kind == SendRequest.Kind.ATOMIC_WRITE
            ? "that the address is a multiple of 8, "
            : "")
        + "the peer's qp_access_flags, and that its max_dest_rd_atomic is at least our max_rd_atomic";
  }

  private void onAtomicAck(Packet packet, long psn) {
    SendWqe wqe = requester.oldest();
    if (!wqe.isAtomic()) {
      badResponse(packet.operation().toString());
      return;
    }
    long old = packet.atomicAckEth().original() >>> ReadAtomicRequestWriter.shiftOf(wqe);
    if (dma.scatterWord(
        qp.accessor(), wqe, wqe.bigEndianResult ? Integer.reverseBytes((int) old) : old)) {
      requester.advance(wqe, psn + 1);
    } else {
      failOnMemory(wqe);
    }
  }

  /**
   * FIRST and MIDDLE are alike here: after a retry, either can come for the same PSN. With
   * selective repeat so can LAST.
   */
  private void onReadResponse(InboundPacket inbound, long psn) {
    Packet packet = inbound.packet();
    SendWqe wqe = requester.oldest();
    long offset = (psn - wqe.firstPsn) * peer.mtu();
    int length = packet.payloadLength();
    boolean last = wqe.needsResponse() && psn + 1 == requester.chunkEnd(psn);
    if (!wqe.needsResponse()
        || wqe.isAtomic()
        || length != Math.min(peer.mtu(), wqe.length() - offset)
        || (last != packet.operation().endsMessage() && !lossDetector.isSelective())) {
      badResponse(
          "%s of %d bytes (path_mtu is %d, and both ends must use the same)"
              .formatted(packet.operation(), length, peer.mtu()));
    } else if (dma.scatter(
            qp.accessor(), wqe, offset, inbound.segment(), packet.payloadOffset(), length)
        && (!last || dma.commit())) {
      uncommitted = !last;
      requester.advance(wqe, psn + 1);
    } else {
      failOnMemory(wqe);
    }
  }

  /**
   * Goes on with what was waiting for this run, and commits what there is of an unfinished READ.
   */
  void endOfRun() {
    if (!gotResponse) {
      return;
    }
    gotResponse = false;
    while (!requester.isStopped()
        && !requester.isPaging()
        && !acknowledgeBefore(scoreboard.executed())) {
      InboundPacket held = scoreboard.responses.get(requester.acked());
      if (held == null) {
        break;
      }
      onResponse(held, requester.acked());
    }
    if (uncommitted) {
      uncommitted = false;
      if (!dma.commit() && !requester.isStopped()) {
        failOnMemory(requester.oldest());
      }
    }
    if (!requester.isStopped()) {
      scoreboard.responses.dropBefore(requester.acked());
      requester.review();
    }
  }

  private void failOnMemory(SendWqe wqe) {
    MessageSegmenter.failOnMemory(wqe, dma);
    if (requester.awaitPages(wqe)) {
      // The response is asked for again when there is a place for it.
      requester.onResponseWithoutPages();
    } else {
      qp.failSend(wqe.status, wqe.explanation);
    }
  }

  private void badResponse(String response) {
    qp.failSend(
        CompletionStatus.BAD_RESPONSE,
        "%s answered a %s with %s.".formatted(peer, requester.oldest().kind, response));
  }
}
