package io.verbena.sm.subnet;

import io.verbena.sm.port.DirectedRoute;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Every node, port and link that a sweep found, with what was programmed into them. */
public final class Subnet {
  private final List<SubnetNode> nodes;
  private final List<SubnetPort> endPorts = new ArrayList<>();
  private final Map<Long, SubnetPort> byGuid = new HashMap<>();
  private final @Nullable SubnetPort[] byLid;
  private final SubnetPort smPort;
  private final String routingEngine;

  private Subnet(List<SubnetNode> nodes, SubnetPort smPort, String routingEngine) {
    this.nodes = List.copyOf(nodes);
    this.smPort = smPort;
    this.routingEngine = routingEngine;
    int lids = 1;
    for (SubnetNode node : nodes) {
      for (SubnetPort port : node.ports()) {
        if (port.isEndPort() && port.lid() != 0) {
          endPorts.add(port);
          byGuid.put(port.guid(), port);
          lids = Math.max(lids, port.lid() + (1 << port.lmc()));
        }
      }
    }
    byLid = new SubnetPort[lids];
    for (SubnetPort port : endPorts) {
      for (int i = 0; i < 1 << port.lmc(); i++) {
        byLid[port.lid() + i] = port;
      }
    }
  }

  public List<SubnetNode> nodes() {
    return nodes;
  }

  /** The ports that have a LID: those of adapters and routers, and port 0 of each switch. */
  public List<SubnetPort> endPorts() {
    return Collections.unmodifiableList(endPorts);
  }

  /** The end port that has this among its LIDs. */
  public @Nullable SubnetPort portWithLid(int lid) {
    return lid >= 0 && lid < byLid.length ? byLid[lid] : null;
  }

  public @Nullable SubnetPort portWithGuid(long guid) {
    return byGuid.get(guid);
  }

  /** The highest LID in use. */
  public int topLid() {
    return byLid.length - 1;
  }

  /** The port that this subnet manager runs on. */
  public SubnetPort smPort() {
    return smPort;
  }

  /** The name of the engine that made the forwarding tables. */
  public String routingEngine() {
    return routingEngine;
  }

  /** Puts a subnet together. It keeps the arrays that it is given, which must never change. */
  public static final class Builder {
    private final List<SubnetNode> nodes = new ArrayList<>();

    /** Adds an adapter or a router. */
    public SubnetNode addNode(byte[] nodeInfo, byte[] description) {
      return addSwitch(nodeInfo, description, new byte[0], _ -> SubnetNode.NO_ROUTE);
    }

    /** Adds a switch, whose {@code forwarding} gives the port for each LID. */
    public SubnetNode addSwitch(
        byte[] nodeInfo, byte[] description, byte[] switchInfo, IntUnaryOperator forwarding) {
      SubnetNode node = new SubnetNode(nodeInfo, description, switchInfo, forwarding);
      nodes.add(node);
      return node;
    }

    /** Adds a port. All ports of a switch have the GUID and the route of its port 0. */
    public SubnetPort addPort(
        SubnetNode node,
        int number,
        long guid,
        byte[] portInfo,
        char[] pkeys,
        DirectedRoute route) {
      SubnetPort port = new SubnetPort(node, number, guid, portInfo, pkeys, route);
      node.add(port);
      return port;
    }

    /** Notes a port's SLtoVLMappingTable, and the four blocks of its VLArbitrationTable. */
    public void setQos(SubnetPort port, byte[] slToVl, byte[][] vlArbitration) {
      port.setQos(slToVl, vlArbitration);
    }

    public void link(SubnetPort one, SubnetPort other) {
      one.linkTo(other);
      other.linkTo(one);
    }

    public Subnet build(SubnetPort smPort, String routingEngine) {
      return new Subnet(nodes, smPort, routingEngine);
    }
  }
}
