package io.verbena.fabric.node;

import io.verbena.fabric.cable.LinkPacket;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.mad.PortCounter;
import io.verbena.packet.mad.SmpFields;
import org.jspecify.annotations.Nullable;

/**
 * A switch, which forwards by the tables that a subnet manager has set. Used inside the fabric's
 * loop.
 */
public final class Switch extends FabricNode {
  /** No route is this long, so a packet that gets here is in a loop. */
  private static final int MAX_HOPS = 64;

  /**
   * Packets from port 0, and the copies of a group's, hold no credit. So their queues need a bound.
   */
  private static final int MAX_UNCREDITED = 1024;

  /**
   * A multicast loop fills every queue that it reaches. No more copies are made beyond this many
   * packets.
   */
  private static final int MAX_IN_PROCESS = 1 << 15;

  private static final int PORT_PARTITIONS = 32;

  private final NodePort[] ports;
  private final ForwardingTables tables;
  private final EndPort end;

  public Switch(NodeContext context, NodeIdentity identity, CongestionMarker.Hop stampedHop) {
    super(context, identity);
    tables = new ForwardingTables(identity.ports(), PORT_PARTITIONS);
    ports = new NodePort[identity.ports() + 1];
    for (int number = 0; number < ports.length; number++) {
      int id = Long.hashCode(identity.nodeGuid()) << 8 | number;
      CongestionMarker marker = new CongestionMarker(context.scheduler().timers(), id, stampedHop);
      int partitions = number == 0 ? END_PORT_PARTITIONS : PORT_PARTITIONS;
      ports[number] =
          new NodePort(context, number, ports.length, partitions, new Owner(number, marker));
    }
    end = new EndPort(this, ports[0], () -> true);
    ports[0].link.linkUp();
  }

  private final class Owner implements LinkPort.Owner {
    private final int number;
    private final CongestionMarker marker;

    Owner(int number, CongestionMarker marker) {
      this.number = number;
      this.marker = marker;
    }

    @Override
    public void arrived(LinkPacket packet) {
      packet.entryPort = number;
      if (packet.isSmp() || ports[number].allowsInbound(packet)) {
        forward(packet, ports[number]);
      } else {
        ports[number].link.drop(packet, PortCounter.RCV_CONSTRAINT_ERRORS);
      }
    }

    @Override
    public void linkChanged() {
      if (number == 0) {
        end.attributes().publish(false);
      } else {
        tables.notePortStateChange();
        end.attributes().traps().linkStateChanged();
      }
    }

    @Override
    public void leaving(LinkPacket packet) {
      marker.mark(packet, ports[number].link);
    }
  }

  private void forward(LinkPacket packet, NodePort in) {
    int lid = packet.lrh().destinationLid();
    if (lid == SmpFields.PERMISSIVE_LID ? packet.isSmp() : end.attributes().hasLid(lid)) {
      end.receive(packet);
      return;
    }
    if (++packet.hops > MAX_HOPS) {
      in.link.drop(packet, PortCounter.RCV_SWITCH_RELAY_ERRORS);
    } else if (lid > SmpFields.MAX_UNICAST_LID) {
      replicate(packet, in, lid);
    } else {
      int out = tables.portFor(lid);
      if (out == 0 || out >= ports.length || out == in.number) {
        in.link.drop(packet, PortCounter.RCV_SWITCH_RELAY_ERRORS);
      } else {
        enqueue(packet, in, ports[out], in.number != 0);
      }
    }
  }

  private void replicate(LinkPacket packet, NodePort in, int lid) {
    boolean known = false;
    for (int out = 0; out < ports.length && !packet.isSmp(); out++) {
      boolean member = tables.isMember(lid, out);
      known |= member;
      if (member && out == 0) {
        end.receive(packet.copy());
      } else if (member && out != in.number) {
        enqueue(packet.copy(), in, ports[out], false);
      }
    }
    in.link.count(PortCounter.RCV_SWITCH_RELAY_ERRORS, known ? 0 : 1);
    packet.release();
  }

  private void enqueue(LinkPacket packet, NodePort in, NodePort out, boolean credited) {
    if (packet.isSmp()) {
      out.link.send(packet, LinkPacket.MANAGEMENT_LANE);
    } else if (!out.allowsOutbound(packet)) {
      out.link.drop(packet, PortCounter.XMIT_CONSTRAINT_ERRORS);
    } else if (!credited && isQueueFull(out, in.number != 0)) {
      out.link.drop(packet, PortCounter.XMIT_DISCARDS);
    } else {
      out.link.send(packet, out.laneOf(in.number, packet.lrh().serviceLevel()));
    }
  }

  private boolean isQueueFull(NodePort out, boolean copy) {
    return out.link.queuedPackets() >= MAX_UNCREDITED
        || (copy && context.scheduler().pool().inUse() > MAX_IN_PROCESS);
  }

  @Override
  EndPort end() {
    return end;
  }

  @Override
  @Nullable NodePort port(int number) {
    return number >= 0 && number < ports.length ? ports[number] : null;
  }

  @Override
  void inject(LinkPacket packet) {
    packet.entryPort = 0;
    forward(packet, ports[0]);
  }

  @Override
  int manage(SmpRequest request) {
    return tables.manage(request);
  }
}
