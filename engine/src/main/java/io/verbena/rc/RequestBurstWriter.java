package io.verbena.rc;

import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.Bth;
import io.verbena.qp.MessageSegmenter;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpPeer;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.Counter;

/** Writes the requests of one turn on the link, new and repeated, and keeps count of them. */
final class RequestBurstWriter {
  private final QpContext qp;
  private final QpPeer peer;
  private final LossDetector lossDetector;
  private final MessageSegmenter segmenter;
  private final Bth last = new Bth();
  private int lastOffset;
  private int packets;
  private long askedBytes;
  private int startPosition;
  private long retransmitted;

  RequestBurstWriter(QpContext qp, LossDetector lossDetector) {
    this.qp = qp;
    this.peer = qp.peer();
    this.lossDetector = lossDetector;
    segmenter = new MessageSegmenter(qp);
  }

  void start(OutboundBatch out) {
    packets = 0;
    askedBytes = 0;
    startPosition = out.position();
  }

  /** In all turns. */
  long retransmitted() {
    return retransmitted;
  }

  /** The PSNs so far. */
  int packets() {
    return packets;
  }

  /** The bytes so far. */
  int written(OutboundBatch out) {
    return out.position() - startPosition;
  }

  /** The bytes so far, with those of the responses that were asked for. */
  long bytes(OutboundBatch out) {
    return written(out) + askedBytes;
  }

  /**
   * Writes up to {@code most} packets of a SEND or WRITE, and returns how many: 0 if its memory has
   * failed or is absent. The PSNs before {@code high} have been sent before.
   */
  int send(OutboundBatch out, SendWqe wqe, long psn, long most, long high) {
    int written = segmenter.write(out, wqe, psn, (int) most);
    if (written > 0) {
      lastOffset = out.lastHeader();
      note(psn, psn + written, false, Math.min(written, high - psn));
    }
    return written;
  }

  /** Writes a request for the responses from {@code psn} to before {@code end}. */
  void ask(OutboundBatch out, SendWqe wqe, long psn, long end, long high) {
    lastOffset = ReadAtomicRequestWriter.write(out, peer, wqe, psn, end).offset();
    askedBytes += Math.min(wqe.length(), (end - psn) * peer.mtu());
    note(psn, end, true, psn < high ? 1 : 0);
  }

  private void note(long start, long end, boolean needsResponse, long again) {
    packets += (int) (end - start);
    lossDetector.onSent(start, end, needsResponse, again > 0);
    if (again > 0) {
      retransmitted += again;
      qp.engine().counters().add(Counter.RETRANSMITTED_PACKETS, again);
    }
  }

  /** Makes the latest packet, if there is one, ask for an ACK. */
  void requestAck(OutboundBatch out) {
    if (packets > 0) {
      last.wrap(out.buffer().bytes(), lastOffset).requestAck();
    }
  }
}
