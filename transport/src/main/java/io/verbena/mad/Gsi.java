package io.verbena.mad;

import io.verbena.engine.Engine;
import io.verbena.engine.PacketTarget;
import io.verbena.engine.Sender;
import io.verbena.link.Arrival;
import io.verbena.link.Outbound;
import io.verbena.link.Route;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Service;
import io.verbena.packet.mad.Mad;
import io.verbena.qp.Pkey;
import io.verbena.verbs.Counter;
import java.util.ArrayDeque;

/** The general services interface: queue pair 1, a datagram queue pair that carries only MADs. */
public final class Gsi extends Sender implements PacketTarget {
  /** Takes the MADs that arrive. */
  public interface Agent {
    /** Returns whether the MAD meant anything. */
    boolean receive(Mad mad, Arrival from);
  }

  private record Pending(Route route, Mad mad) {}

  /** Past this, a MAD is dropped as if the network had lost it; its sender's retries cover that. */
  private static final int MAX_PENDING = 1 << 17;

  private static final Opcode SEND_ONLY = Opcode.of(Service.UD, Operation.SEND_ONLY);

  private final Engine engine;
  private final ArrayDeque<Pending> pending = new ArrayDeque<>();
  private Agent agent = (_, _) -> false;
  private int psn;

  public Gsi(Engine engine) {
    this.engine = engine;
  }

  public void serve(Agent agent) {
    this.agent = agent;
  }

  @Override
  public void receive(Arrival arrival) {
    Packet packet = arrival.packet();
    if (packet.opcode().service() != Service.UD) {
      engine.counters().increment(Counter.DROPPED_WRONG_SERVICE);
    } else if (!Pkey.matches(packet.bth().pkey(), Bth.DEFAULT_PKEY)) {
      engine.counters().increment(Counter.DROPPED_BAD_PKEY);
    } else if (packet.deth().qkey() != Mad.GSI_QKEY) {
      engine.counters().increment(Counter.DROPPED_BAD_QKEY);
    } else if (packet.payloadLength() != Mad.LENGTH
        || !agent.receive(Mad.read(packet.buffer(), packet.payloadOffset()), arrival)) {
      engine.counters().increment(Counter.DROPPED_MAD);
    }
  }

  public void send(Route route, Mad mad) {
    if (pending.size() < MAX_PENDING) {
      pending.add(new Pending(route, mad));
      engine.schedule(this);
    } else {
      engine.counters().increment(Counter.SEND_ERRORS);
    }
  }

  @Override
  protected boolean transmit(Outbound out) {
    Pending next = pending.removeFirst();
    Packet packet =
        out.add(next.route, SEND_ONLY, Mad.LENGTH, 0, Bth.DEFAULT_PKEY, Mad.GSI_QP, psn);
    packet.deth().set(Mad.GSI_QKEY, Mad.GSI_QP);
    next.mad.write(packet.buffer(), packet.payloadOffset());
    psn = Psn.add(psn, 1);
    return !pending.isEmpty();
  }
}
