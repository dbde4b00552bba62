package io.verbena.fabric.node;

import io.verbena.fabric.cable.LinkPacket;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.mad.PortCounter;
import io.verbena.packet.mad.SmpFields;
import org.jspecify.annotations.Nullable;

/** One port of an adapter, with a device of its own. Used inside the fabric's loop. */
public final class ChannelAdapter extends FabricNode {
  /** The engine writes no more while this many packets wait for the link. */
  private static final int BACKLOG_PACKETS = 64;

  private final NodePort port;
  private final EndPort end;

  public ChannelAdapter(NodeContext context, NodeIdentity identity) {
    super(context, identity);
    port = new NodePort(context, identity.portNumber(), 1, END_PORT_PARTITIONS, new Owner());
    end = new EndPort(this, port, () -> port.link.queuedPackets() < BACKLOG_PACKETS);
  }

  private final class Owner implements LinkPort.Owner {
    @Override
    public void arrived(LinkPacket packet) {
      int lid = packet.lrh().destinationLid();
      if (end.attributes().hasLid(lid) || lid > SmpFields.MAX_UNICAST_LID) {
        packet.entryPort = port.number;
        end.receive(packet);
      } else {
        port.link.drop(packet, PortCounter.RCV_ERRORS);
      }
    }

    @Override
    public void linkChanged() {
      end.attributes().publish(false);
    }

    @Override
    public void drained() {
      end.resume();
    }
  }

  @Override
  EndPort end() {
    return end;
  }

  @Override
  @Nullable NodePort port(int number) {
    return number == port.number ? port : null;
  }

  @Override
  void inject(LinkPacket packet) {
    int lid = packet.lrh().destinationLid();
    if (lid > SmpFields.MAX_UNICAST_LID && !packet.isSmp()) {
      end.receive(packet.copy()); // No switch sends a group's packet back to where it came from.
    }
    port.link.send(
        packet,
        packet.isSmp() ? LinkPacket.MANAGEMENT_LANE : port.laneOf(0, packet.lrh().serviceLevel()));
  }

  public LinkPort link() {
    return port.link;
  }

  /** PortInfo's PortPhysicalState. */
  public int physicalState() {
    return port.physicalState();
  }

  public long counter(PortCounter counter) {
    return counter(port.number, counter);
  }

  /** Names what to run when the device closes. Call it before the device is used. */
  public void onClose(Runnable action) {
    end.driver.onClose(action);
  }

  /** The loop has failed, and the device's users have to hear of it. Called outside the loop. */
  public void fail(Throwable cause) {
    end.driver.fail(cause);
  }
}
