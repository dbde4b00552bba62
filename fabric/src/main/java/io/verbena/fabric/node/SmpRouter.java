package io.verbena.fabric.node;

import io.verbena.fabric.cable.LinkPacket;
import io.verbena.link.InboundPacket;
import io.verbena.link.Route;
import io.verbena.mad.MadAddress;
import io.verbena.mad.PortCounter;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.SmpFields;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Counter;
import java.util.ArrayDeque;

/** A node's subnet management interface: it moves SMPs along their routes, and delivers its own. */
final class SmpRouter {
  private static final int MAX_PENDING = 1 << 16;
  private static final int PERMISSIVE = SmpFields.PERMISSIVE_LID;
  private static final Opcode SEND_ONLY = Opcode.of(TransportService.UD, Operation.SEND_ONLY);

  private record Pending(MadAddress to, Mad smp) {}

  private final FabricNode node;
  private final EndPort end;
  private final SubnetManagementAgent sma;
  private final ArrayDeque<Pending> pending = new ArrayDeque<>(0);

  SmpRouter(FabricNode node, EndPort end) {
    this.node = node;
    this.end = end;
    sma = new SubnetManagementAgent(node, end.attributes());
  }

  /**
   * Takes an SMP that starts here. It leaves in a later turn, so no answer overtakes the caller.
   */
  void send(MadAddress to, Mad smp) {
    if (pending.size() < MAX_PENDING) {
      pending.add(new Pending(to, smp));
    } else {
      dropped();
    }
  }

  /** Sends those that were waiting when this was called. */
  void sendPending() {
    for (int left = pending.size(); left > 0; left--) {
      Pending next = pending.removeFirst();
      start(next.to.route(), next.smp);
    }
  }

  private void start(Route route, Mad smp) {
    boolean directed = smp.get(Mad.MGMT_CLASS) == SmpFields.DIRECTED_ROUTE;
    if (directed
        && smp.get(smp.get(SmpFields.RETURNING) == 0 ? SmpFields.DR_SLID : SmpFields.DR_DLID)
            == PERMISSIVE) {
      follow(smp, node.identity.portNumber(), AddressVector.toLid(PERMISSIVE), true);
    } else {
      sendByLid(smp, route.lid(), route.pathBits());
    }
  }

  void receive(InboundPacket inbound, int entryPort) {
    Packet packet = inbound.packet();
    if (packet.opcode().service() != TransportService.UD || packet.payloadLength() != Mad.LENGTH) {
      dropped();
      return;
    }
    Mad smp = Mad.read(packet.buffer(), packet.payloadOffset());
    AddressVector from = AddressVector.toLid(inbound.sourceLid()).withPathBits(inbound.pathBits());
    switch (smp.get(Mad.MGMT_CLASS)) {
      case SmpFields.DIRECTED_ROUTE -> follow(smp, entryPort, from, false);
      case SmpFields.LID_ROUTED -> deliver(smp, entryPort, from);
      default -> dropped();
    }
  }

  /** Takes one step of a directed route. Either end of it may be reached by LID. */
  private void follow(Mad smp, int entryPort, AddressVector from, boolean startsHere) {
    int count = smp.get(SmpFields.HOP_COUNT);
    int pointer = smp.get(SmpFields.HOP_POINTER);
    boolean returning = smp.get(SmpFields.RETURNING) != 0;
    if (count > SmpFields.MAX_HOPS || pointer > count + 1) {
      dropped();
      return;
    }
    int last = returning ? 0 : count + 1;
    if (pointer == last) {
      deliver(smp, entryPort, from);
      return;
    }
    if (!returning && pointer > 0) {
      smp.set(hop(SmpFields.RETURN_PATH, pointer), entryPort);
    }
    pointer += returning ? -1 : 1;
    smp.set(SmpFields.HOP_POINTER, pointer);
    int lid = smp.get(returning ? SmpFields.DR_SLID : SmpFields.DR_DLID);
    if (pointer == last && lid == PERMISSIVE) {
      deliver(smp, entryPort, from);
    } else if (!startsHere && node instanceof ChannelAdapter) {
      dropped(); // Only a switch passes an SMP on.
    } else if (pointer == last) {
      sendByLid(smp, lid, 0);
    } else {
      sendOut(
          smp,
          smp.get(hop(returning ? SmpFields.RETURN_PATH : SmpFields.INITIAL_PATH, pointer)),
          startsHere);
    }
  }

  private static MadField hop(MadField path, int index) {
    return new MadField(path.name(), path.bitOffset() + index * Byte.SIZE, Byte.SIZE);
  }

  private void sendOut(Mad smp, int number, boolean startsHere) {
    // A program sees its adapter's port as port 1, whatever number that has in the fabric.
    NodePort port =
        node.port(
            startsHere && number == 1 && node instanceof ChannelAdapter
                ? node.identity.portNumber()
                : number);
    if (port == null || number == 0) {
      dropped();
    } else {
      LinkPacket packet = frame(smp, PERMISSIVE, PERMISSIVE);
      if (startsHere) {
        node.context.scheduler().entering(packet);
      }
      port.link.send(packet, LinkPacket.MANAGEMENT_LANE);
    }
  }

  private void sendByLid(Mad smp, int lid, int pathBits) {
    if (lid == 0 || node.port().lid() == 0) {
      dropped();
    } else {
      end.route(frame(smp, lid, end.sourceLid(pathBits)));
    }
  }

  private LinkPacket frame(Mad smp, int lid, int sourceLid) {
    LinkPacket out = node.context.scheduler().pool().take();
    Packet packet =
        out.inbound()
            .packet()
            .start(out.bytes(), out.offset() + Lrh.LENGTH, SEND_ONLY, Mad.LENGTH, 0, 0xFFFF, 0, 0);
    packet.deth().set(0, 0);
    smp.write(out.bytes(), packet.payloadOffset());
    out.length =
        node.context
            .framing()
            .frame(
                out.bytes(),
                out.offset(),
                packet.length(),
                node.port().route(AddressVector.toLid(lid)),
                sourceLid);
    return out;
  }

  private void deliver(Mad smp, int entryPort, AddressVector from) {
    MadAddress sender = new MadAddress(node.port().route(from), 0, 0xFFFF);
    int method = smp.get(Mad.METHOD);
    boolean request = method == Mad.METHOD_GET || method == Mad.METHOD_SET;
    if (smp.get(Mad.BASE_VERSION) != Mad.CURRENT_BASE_VERSION) {
      dropped();
    } else if ((request || method == Mad.METHOD_TRAP_REPRESS)
        && !end.attributes().checkKey(smp, from.lid())) {
      end.count(Counter.DROPPED_MAD);
    } else if (method == Mad.METHOD_TRAP_REPRESS) {
      end.attributes().traps().repress(smp);
    } else if (request && smp.get(Mad.ATTRIBUTE_ID) != SmpFields.SM_INFO) {
      sma.answer(smp, entryPort);
      end.sendSmp(sender, smp);
    } else if (!node.device().mads().receive(smp, sender)) {
      end.count(Counter.DROPPED_MAD);
    }
  }

  private void dropped() {
    node.link(node.identity.portNumber()).count(PortCounter.VL15_DROPPED, 1);
  }
}
