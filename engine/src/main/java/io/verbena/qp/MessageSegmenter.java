package io.verbena.qp;

import io.verbena.engine.Dma;
import io.verbena.link.OutboundBatch;
import io.verbena.memory.AccessMask;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.queue.SendWqe;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.MemorySegment;

/** Cuts SENDs and WRITEs into packets. */
public final class MessageSegmenter {
  private final QpPeer peer;
  private final Dma dma;
  private final QpContext qp;

  public MessageSegmenter(QpContext qp) {
    this.peer = qp.peer();
    this.dma = qp.engine().dma();
    this.qp = qp;
  }

  /** Marks a request as failed if its length or its list is not allowed. */
  public static void check(QpContext qp, SendWqe wqe) {
    Dma dma = qp.engine().dma();
    if (wqe.length() > DeviceLimits.MESSAGE_BYTES) {
      wqe.fail(
          CompletionStatus.LOCAL_LENGTH_ERROR,
          "a %s of %d bytes is above the limit of 2 GiB.".formatted(wqe.kind, wqe.length()));
    } else if (!dma.allows(
        qp.accessor(), wqe, wqe.needsResponse() ? AccessMask.LOCAL_WRITE : AccessMask.LOCAL_READ)) {
      failOnMemory(wqe, dma);
    } else if (qp.parts().type() != QueuePairType.UD) {
      String objection = qp.peer().objectionTo(wqe.kind, wqe.length());
      if (objection != null) {
        wqe.fail(CompletionStatus.LOCAL_LENGTH_ERROR, objection + ".");
      }
    }
  }

  /** Marks a request as failed, unless its pages are only not resident. */
  public static void failOnMemory(SendWqe wqe, Dma dma) {
    if (!dma.isAbsent()) {
      wqe.fail(
          CompletionStatus.LOCAL_PROTECTION_ERROR,
          "a %s cannot use its local memory: %s.".formatted(wqe.kind, dma.fault()));
    }
  }

  /**
   * Writes up to {@code most} packets of a message, from {@code psn} on, and returns how many. If
   * its memory fails, nothing is written and the request is {@link #failOnMemory marked}.
   */
  public int write(OutboundBatch out, SendWqe wqe, long psn, int most) {
    int mark = out.position();
    int written = 0;

    boolean ok = true;
    while (ok && written < most && out.hasRoom()) {
      Packet packet = start(out, wqe, psn + written);
      long from = (psn + written - wqe.firstPsn) * peer.mtu();

      written++;
      // The MIDDLE packets of a run differ only in their PSNs and payloads.
      int middles =
          from == 0 || from < wqe.inlineBytes
              ? 0
              : (int) Math.min(most - written, wqe.endPsn - 1 - psn - written);
      if (middles > 0) {
        int more = peer.repeat(out, middles);
        ok = dma.gatherRun(qp.accessor(), wqe, from - wqe.inlineBytes, out, packet, 1 + more);
        written += more;
      } else {
        ok = fill(qp, out, packet, wqe, from);
      }
    }
    if (!ok || !dma.endMessage()) {
      out.rewind(mark);
      if (!dma.hasBatchFailed()) {
        failOnMemory(wqe, dma);
      }
      return 0;
    }

    return written;
  }

  private Packet start(OutboundBatch out, SendWqe wqe, long psn) {
    boolean first = psn == wqe.firstPsn;
    boolean last = psn == wqe.endPsn - 1;
    boolean immediate = last && wqe.hasImmediate();
    int payload = last ? (int) (wqe.length() - (psn - wqe.firstPsn) * peer.mtu()) : peer.mtu();
    boolean invalidate = last && wqe.kind == SendRequest.Kind.SEND_WITH_INVALIDATE;
    Operation operation;
    if (invalidate) {
      operation = first ? Operation.SEND_ONLY_WITH_INVALIDATE : Operation.SEND_LAST_WITH_INVALIDATE;
    } else {
      operation =
          wqe.isSend()
              ? Operation.send(first, last, immediate)
              : Operation.write(first, last, immediate);
    }
    int flags = last && wqe.solicited && wqe.usesReceive() ? Bth.SOLICITED : 0;
    Packet packet = peer.add(out, wqe, operation, payload, flags, psn);
    if (first && !wqe.isSend()) {
      packet.reth().set(wqe.remoteAddress, wqe.rkey, wqe.length());
    }
    if (immediate) {
      packet.immDt().set(wqe.immediate);
    } else if (invalidate) {
      packet.ieth().set(wqe.rkey);
    }
    return packet;
  }

  /** Gives a packet its payload, from {@code offset} in the message. It needs a commit. */
  public static boolean fill(
      QpContext qp, OutboundBatch out, Packet packet, SendWqe wqe, long offset) {
    int at = packet.payloadOffset();
    int inline = Math.clamp(wqe.inlineBytes - offset, 0, packet.payloadLength());
    if (inline > 0) {
      MemorySegment.copy(wqe.inlineData, offset, out.segment(), at, inline);
    }
    long listed = offset + inline - wqe.inlineBytes;
    return qp.engine()
        .dma()
        .gather(
            qp.accessor(),
            wqe,
            listed,
            out.segment(),
            at + inline,
            packet.payloadLength() - inline);
  }
}
