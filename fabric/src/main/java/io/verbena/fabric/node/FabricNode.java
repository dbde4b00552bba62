package io.verbena.fabric.node;

import static java.util.Objects.requireNonNull;

import io.verbena.device.SoftDevice;
import io.verbena.fabric.cable.LinkPacket;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.link.IbPort;
import io.verbena.mad.PortCounter;
import io.verbena.packet.mad.Mad;
import org.jspecify.annotations.Nullable;

/** What switches and adapters share: ports, and an end port with a device and agents behind it. */
public abstract sealed class FabricNode permits Switch, ChannelAdapter {
  static final int END_PORT_PARTITIONS = 128;

  final NodeContext context;
  final NodeIdentity identity;

  FabricNode(NodeContext context, NodeIdentity identity) {
    this.context = context;
    this.identity = identity;
  }

  abstract EndPort end();

  /** The port with a number, or null if there is none such here. */
  abstract @Nullable NodePort port(int number);

  /** Takes a packet that the end port sends by LID to another node. */
  abstract void inject(LinkPacket packet);

  /** Answers for an attribute that only some nodes have. Returns the status. */
  int manage(SmpRequest request) {
    return Mad.UNSUPPORTED_ATTRIBUTE;
  }

  public NodeIdentity identity() {
    return identity;
  }

  public String name() {
    return identity.name();
  }

  public SoftDevice device() {
    return end().device();
  }

  public IbPort port() {
    return end().attributes().view();
  }

  public int capabilityMask() {
    return end().attributes().capabilityMask();
  }

  /** Says whether a subnet manager runs here, which the port's CapabilityMask shows. */
  public void setIsSm(boolean isSm) {
    end().attributes().setIsSm(isSm);
  }

  /** The link layer of a port. */
  public LinkPort link(int number) {
    return requireNonNull(port(number)).link;
  }

  /** A port's counter since the fabric started. An end port's adds what its device dropped. */
  public long counter(int number, PortCounter counter) {
    NodePort port = port(number);
    if (port == null) {
      return 0;
    }
    boolean ofDevice =
        number == identity.portNumber()
            && (counter == PortCounter.RCV_ERRORS || counter == PortCounter.RCV_CONSTRAINT_ERRORS);
    return port.link.counter(counter) + (ofDevice ? counter.sum(device()::counter) : 0);
  }
}
