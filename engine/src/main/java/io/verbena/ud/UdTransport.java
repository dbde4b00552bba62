package io.verbena.ud;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Dma;
import io.verbena.engine.EngineCounters;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.memory.MemoryAccessor;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.qp.MessageSegmenter;
import io.verbena.qp.QpContext;
import io.verbena.qp.ResponderFault;
import io.verbena.qp.UnreliableTransport;
import io.verbena.queue.SendWqe;
import io.verbena.queue.Wqe;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.WorkCompletion;

/** One datagram queue pair. */
public final class UdTransport extends UnreliableTransport {
  private final Dma dma;
  private final ReceiveGrh header = new ReceiveGrh();

  public UdTransport(QpContext qp) {
    super(qp);
    dma = qp.engine().dma();
  }

  @Override
  protected Route routeOf(SendWqe wqe) {
    return requireNonNull(wqe.route);
  }

  @Override
  protected int admit(SendWqe wqe) {
    if (wqe.status != CompletionStatus.SUCCESS) {
      return 1;
    }
    if (wqe.length() > mtuOf(wqe)) {
      String why =
          "a datagram of %d bytes is above the port's active MTU, %d."
              .formatted(wqe.length(), mtuOf(wqe));
      if (!qp.allowsDrop(why)) {
        wqe.fail(CompletionStatus.LOCAL_LENGTH_ERROR, why);
      }
    }
    return 1;
  }

  private int mtuOf(SendWqe wqe) {
    return qp.port().mtuOf(routeOf(wqe).gidIndex());
  }

  @Override
  protected int write(OutboundBatch out, SendWqe wqe, long psn, int most) {
    if (wqe.length() > mtuOf(wqe)) {
      qp.engine().counters().increment(Counter.SEND_ERRORS);
      return 1;
    }
    int mark = out.position();
    Packet packet =
        out.add(
            routeOf(wqe),
            Opcode.of(TransportService.UD, Operation.send(true, true, wqe.hasImmediate())),
            (int) wqe.length(),
            wqe.solicited ? Bth.SOLICITED : 0,
            qp.pkey(),
            wqe.remoteNumber,
            (int) psn & Psn.MASK);
    qp.port().setDeth(packet, wqe.qkey < 0 ? qp.qkey() : wqe.qkey, qp.number());
    if (wqe.hasImmediate()) {
      packet.immDt().set(wqe.immediate);
    }
    if (MessageSegmenter.fill(qp, out, packet, wqe, 0) && dma.commit()) {
      qp.sent().add(1, packet.payloadLength());
      return 1;
    }
    out.rewind(mark);
    MessageSegmenter.failOnMemory(wqe, dma);
    return 0;
  }

  /** Anyone can send here, so nothing that a packet says can stop the queue pair. */
  @Override
  public void receive(InboundPacket inbound) {
    Packet packet = inbound.packet();
    EngineCounters counters = qp.engine().counters();
    if (packet.deth().qkey() != qp.qkey()) {
      counters.increment(Counter.DROPPED_BAD_QKEY);
      return;
    }
    if (qp.blocksOwnMulticast() && inbound.isMulticast() && isOwn(inbound)) {
      return;
    }
    Wqe receive = qp.queues().takeReceive();
    if (receive == null) {
      counters.increment(Counter.DROPPED_NO_RECEIVE);
    } else if (ReceiveGrh.LENGTH + packet.payloadLength() > receive.length()) {
      counters.increment(Counter.DROPPED_RECEIVE_TOO_SHORT);
    } else {
      deliver(inbound, receive);
    }
  }

  private boolean isOwn(InboundPacket inbound) {
    return inbound.packet().deth().sourceQp() == qp.number()
        && qp.port().gids().stream().anyMatch(entry -> inbound.isFrom(entry.gid()));
  }

  private void deliver(InboundPacket inbound, Wqe receive) {
    Packet packet = inbound.packet();
    MemoryAccessor accessor = qp.queues().receiveTarget().accessor();
    int skip = ReceiveGrh.LENGTH;
    if ((!inbound.isGlobal() || dma.scatter(accessor, receive, 0, header.of(inbound), 0, skip))
        && dma.scatter(
            accessor,
            receive,
            skip,
            inbound.segment(),
            packet.payloadOffset(),
            packet.payloadLength())
        && dma.commit()) {
      int length = skip + packet.payloadLength();
      qp.queues().completeReceive(WorkCompletion.Kind.RECEIVE, length, inbound);
    } else if (dma.isAbsent()) {
      qp.engine().counters().increment(Counter.DROPPED_PAGE_FAULT);
    } else {
      qp.failRequest(
          ResponderFault.BAD_RECEIVE, "a receive cannot use its memory: " + dma.fault() + ".");
    }
  }
}
