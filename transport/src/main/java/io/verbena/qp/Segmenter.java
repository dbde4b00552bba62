package io.verbena.qp;

import io.verbena.engine.Limits;
import io.verbena.link.Outbound;
import io.verbena.memory.Dma;
import io.verbena.memory.Rights;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.CompletionStatus;
import java.lang.foreign.MemorySegment;

/** Cuts SENDs and WRITEs into packets. */
public final class Segmenter {
  private final Peer peer;
  private final Dma dma;
  private final Object domain;
  private int lastOffset;

  public Segmenter(QpContext qp) {
    this.peer = qp.peer();
    this.dma = qp.engine().dma();
    this.domain = qp.domain();
  }

  /** Marks a request as failed if its length or its list is not allowed. */
  public static void check(QpContext qp, SendWqe wqe) {
    Dma dma = qp.engine().dma();
    if (wqe.length() > Limits.MESSAGE_BYTES) {
      wqe.fail(
          CompletionStatus.LOCAL_LENGTH_ERROR,
          "a %s of %d bytes is above the limit of 2 GiB.".formatted(wqe.kind, wqe.length()));
    } else if (!dma.allows(
        qp.domain(), wqe, wqe.needsResponse() ? Rights.LOCAL_WRITE : Rights.LOCAL_READ)) {
      failOnMemory(wqe, dma);
    }
  }

  public static void failOnMemory(SendWqe wqe, Dma dma) {
    wqe.fail(
        CompletionStatus.LOCAL_PROTECTION_ERROR,
        "a %s cannot use its local memory: %s.".formatted(wqe.kind, dma.fault()));
  }

  /**
   * Writes up to {@code most} packets of a message, from {@code psn} on, and returns how many. If
   * its memory fails, nothing is written and the request is marked as failed.
   */
  public int write(Outbound out, SendWqe wqe, long psn, int most) {
    int mark = out.position();
    int written = 0;
    int offset = 0;
    boolean ok = true;
    while (ok && written < most && out.hasRoom()) {
      Packet packet = start(out, wqe, psn + written);
      offset = packet.offset();
      ok = fill(out, packet, wqe, (psn + written - wqe.firstPsn) * peer.mtu());
      written++;
    }
    if (!ok || !dma.commit()) {
      out.rewind(mark);
      failOnMemory(wqe, dma);
      return 0;
    }
    lastOffset = offset;
    return written;
  }

  /** Where the last packet that was written starts. */
  public int lastOffset() {
    return lastOffset;
  }

  private Packet start(Outbound out, SendWqe wqe, long psn) {
    boolean first = psn == wqe.firstPsn;
    boolean last = psn == wqe.endPsn - 1;
    boolean immediate = last && wqe.hasImmediate();
    int payload = last ? (int) (wqe.length() - (psn - wqe.firstPsn) * peer.mtu()) : peer.mtu();
    Operation operation =
        wqe.isSend()
            ? Operation.send(first, last, immediate)
            : Operation.write(first, last, immediate);
    int flags = last && wqe.solicited && wqe.usesReceive() ? Bth.SOLICITED : 0;
    Packet packet = peer.add(out, operation, payload, flags, psn);
    if (first && !wqe.isSend()) {
      packet.reth().set(wqe.remoteAddress, wqe.rkey, wqe.length());
    }
    if (immediate) {
      packet.immDt().set(wqe.immediate);
    }
    return packet;
  }

  private boolean fill(Outbound out, Packet packet, SendWqe wqe, long offset) {
    int at = packet.payloadOffset();
    if (wqe.inline) {
      MemorySegment.copy(wqe.inlineData, offset, out.segment(), at, packet.payloadLength());
      return true;
    }
    return dma.gather(domain, wqe, offset, out.segment(), at, packet.payloadLength());
  }
}
