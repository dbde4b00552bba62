package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetNode;
import io.verbena.sm.subnet.SubnetPort;
import io.verbena.sm.topology.Topology;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;

/** Immutable pictures of the fabric: one for routing, and one for the SA. */
final class SubnetSnapshots {
  private static final char[] NO_KEYS = {};

  private SubnetSnapshots() {}

  /** Also gives each node its {@link KnownNode#index}. */
  static Topology topology(KnownFabric fabric) {
    Topology.Builder topology = Topology.builder();
    for (KnownNode node : fabric.nodes()) {
      node.index =
          topology.addNode(
              node.type, node.guid, node.portCount(), SubnetNode.printable(node.description));
    }
    for (KnownNode node : fabric.nodes()) {
      for (KnownPort port : node.ports) {
        if (port != null && port.peer != null && node.index <= port.peer.node.index) {
          topology.link(node.index, port.number, port.peer.node.index, port.peer.number);
          topology.rate(node.index, port.number, port.rate().within(port.peer.rate()));
        }
        if (port != null && port.lid != 0) {
          topology.lid(node.index, port.number, port.lid, port.lmc);
        }
      }
    }
    return topology.build();
  }

  /** The routing must be that of the fabric's latest topology. */
  static Subnet subnet(KnownFabric fabric, CheckedRouting routing) {
    Function<KnownNode, IntUnaryOperator> tables =
        node -> {
          int index = node.index;
          return lid -> routing.outPort(index, lid);
        };
    return subnet(fabric, tables, routing.engine().label());
  }

  /** The subnet with these forwarding tables, which must never change. */
  static Subnet subnet(
      KnownFabric fabric, Function<KnownNode, IntUnaryOperator> tables, String engine) {
    SubnetNode[] copies = new SubnetNode[fabric.nodes().size()];
    for (KnownNode node : fabric.nodes()) {
      int index = node.index;
      copies[index] =
          new SubnetNode(node.nodeInfo, node.description, node.switchInfo, tables.apply(node));
      for (KnownPort port : node.ports) {
        if (port != null && port.isRead()) {
          SubnetPort copy = addPort(copies[index], port);
          SubnetNode far = port.peer == null ? null : copies[port.peer.node.index];
          SubnetPort peer = far == null || port.peer == null ? null : far.port(port.peer.number);
          if (peer != null) {
            copy.link(peer);
          }
        }
      }
    }
    KnownPort local = fabric.local();
    SubnetPort smPort = requireNonNull(copies[local.node.index].port(local.number));
    return new Subnet(List.of(copies), smPort, engine);
  }

  private static SubnetPort addPort(SubnetNode node, KnownPort port) {
    byte[] info = port.info;
    if (port.isEndPort()
        && (port.get(PortInfo.LID) != port.lid || port.get(PortInfo.LMC) != port.lmc)) {
      // It has not taken its LID, and the one that it has may be another port's.
      info = info.clone();
      PortInfo.LID.set(info, 0);
    }
    SubnetPort copy =
        node.addPort(port.number, port.guid, info, port.pkeys == null ? NO_KEYS : port.pkeys);
    if (port.qos != null) {
      copy.setQos(port.qos.slToVl(), port.qos.forwarded(), port.qos.arbitration());
    }
    return copy;
  }
}
