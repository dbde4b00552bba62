package io.verbena.mad;

import io.verbena.engine.Engine;
import io.verbena.engine.PacketSender;
import io.verbena.engine.PacketTarget;
import io.verbena.link.InboundPacket;
import io.verbena.link.LocalPort;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.EchoMad;
import io.verbena.packet.mad.Mad;
import io.verbena.qp.Pkey;
import io.verbena.verbs.Counter;
import java.util.ArrayDeque;

/** Queue pair 0 or 1: a datagram queue pair that carries only MADs. */
final class ManagementQp extends PacketSender implements PacketTarget {
  private record Pending(MadAddress to, Mad mad, boolean joinsPrevious) {}

  /**
   * Beyond this many waiting, a MAD is dropped as if the network had lost it; its sender's retries
   * cover that.
   */
  private static final int MAX_PENDING = 1 << 16;

  private static final Opcode SEND_ONLY = Opcode.of(TransportService.UD, Operation.SEND_ONLY);

  private final int number;
  private final Engine engine;
  private final LocalPort port;
  private final MadService service;
  private final ArrayDeque<Pending> pending = new ArrayDeque<>();
  private int psn;

  ManagementQp(int number, Engine engine, LocalPort port, MadService service) {
    this.number = number;
    this.engine = engine;
    this.port = port;
    this.service = service;
  }

  /** QP0 checks no key. QP1 takes any P_Key of the port's table, and its one Q_Key. */
  @Override
  public void receive(InboundPacket inbound) {
    Packet packet = inbound.packet();
    int pkeyIndex = number == Mad.GSI_QP ? Pkey.indexIn(port.pkeys(), packet.bth().pkey()) : 0;
    if (packet.opcode().service() != TransportService.UD) {
      engine.counters().increment(Counter.DROPPED_WRONG_SERVICE);
    } else if (pkeyIndex < 0) {
      engine.counters().increment(Counter.DROPPED_BAD_PKEY);
    } else if (number == Mad.GSI_QP && packet.deth().qkey() != Mad.GSI_QKEY) {
      engine.counters().increment(Counter.DROPPED_BAD_QKEY);
    } else if ((packet.payloadLength() != Mad.LENGTH && !EchoMad.isIn(packet))
        || !deliver(inbound, pkeyIndex)) {
      engine.counters().increment(Counter.DROPPED_MAD);
    }
  }

  private boolean deliver(InboundPacket inbound, int pkeyIndex) {
    Packet packet = inbound.packet();
    Mad mad = Mad.read(packet.buffer(), packet.payloadOffset());
    Route back = port.route(port.pathBackTo(inbound));
    return MadService.queuePairOf(mad.get(Mad.MGMT_CLASS)) == number
        && service.receive(
            mad, new MadAddress(back, packet.deth().sourceQp(), port.pkeys().get(pkeyIndex)));
  }

  void send(MadAddress to, Mad mad) {
    if (pending.size() < MAX_PENDING) {
      pending.add(new Pending(to, mad, false));
      engine.schedule(this);
    } else {
      engine.counters().increment(Counter.SEND_ERRORS);
    }
  }

  void joinLastTwo() {
    Pending last = pending.removeLast();
    pending.add(new Pending(last.to, last.mad, true));
  }

  /** Unless joined, a MAD for another host is in no train, which might not arrive whole. */
  @Override
  protected boolean transmit(OutboundBatch out) {
    Pending first = pending.removeFirst();
    write(out, first);
    if (!pending.isEmpty() && pending.getFirst().joinsPrevious && out.hasRoom()) {
      write(out, pending.removeFirst());
    }
    if (first.to.route().leavesHost()) {
      out.closeTrain();
    }
    return !pending.isEmpty();
  }

  private void write(OutboundBatch out, Pending next) {
    MadAddress to = next.to;
    Packet packet = out.add(to.route(), SEND_ONLY, Mad.LENGTH, 0, to.pkey(), to.queuePair(), psn);
    port.setDeth(packet, number == Mad.GSI_QP ? Mad.GSI_QKEY : 0, number);
    next.mad.write(packet.buffer(), packet.payloadOffset());
    psn = Psn.add(psn, 1);
  }
}
