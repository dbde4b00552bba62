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
  private final List<Node> nodes;
  private final List<Port> endPorts = new ArrayList<>();
  private final Map<Long, Port> byGuid = new HashMap<>();
  private final @Nullable Port[] byLid;
  private final Port smPort;
  private final String routingEngine;

  private Subnet(List<Node> nodes, Port smPort, String routingEngine) {
    this.nodes = List.copyOf(nodes);
    this.smPort = smPort;
    this.routingEngine = routingEngine;
    int lids = 1;
    for (Node node : nodes) {
      for (Port port : node.ports()) {
        if (port.isEndPort() && port.lid() != 0) {
          endPorts.add(port);
          byGuid.put(port.guid(), port);
          lids = Math.max(lids, port.lid() + (1 << port.lmc()));
        }
      }
    }
    byLid = new Port[lids];
    for (Port port : endPorts) {
      for (int i = 0; i < 1 << port.lmc(); i++) {
        byLid[port.lid() + i] = port;
      }
    }
  }

  public List<Node> nodes() {
    return nodes;
  }

  /** The ports that have a LID: those of adapters and routers, and port 0 of each switch. */
  public List<Port> endPorts() {
    return Collections.unmodifiableList(endPorts);
  }

  /** The end port that has this among its LIDs. */
  public @Nullable Port portWithLid(int lid) {
    return lid >= 0 && lid < byLid.length ? byLid[lid] : null;
  }

  public @Nullable Port portWithGuid(long guid) {
    return byGuid.get(guid);
  }

  /** The highest LID in use. */
  public int topLid() {
    return byLid.length - 1;
  }

  /** The port that this subnet manager runs on. */
  public Port smPort() {
    return smPort;
  }

  /** The name of the engine that made the forwarding tables. */
  public String routingEngine() {
    return routingEngine;
  }

  /** Puts a subnet together. It keeps the arrays that it is given, which must never change. */
  public static final class Builder {
    private final List<Node> nodes = new ArrayList<>();

    /** Adds an adapter or a router. */
    public Node addNode(byte[] nodeInfo, byte[] description) {
      return addSwitch(nodeInfo, description, new byte[0], _ -> Node.NO_ROUTE);
    }

    /** Adds a switch, whose {@code forwarding} gives the port for each LID. */
    public Node addSwitch(
        byte[] nodeInfo, byte[] description, byte[] switchInfo, IntUnaryOperator forwarding) {
      Node node = new Node(nodeInfo, description, switchInfo, forwarding);
      nodes.add(node);
      return node;
    }

    /** Adds a port. All ports of a switch have the GUID and the route of its port 0. */
    public Port addPort(
        Node node, int number, long guid, byte[] portInfo, char[] pkeys, DirectedRoute route) {
      Port port = new Port(node, number, guid, portInfo, pkeys, route);
      node.add(port);
      return port;
    }

    /** Notes a port's SLtoVLMappingTable, and the four blocks of its VLArbitrationTable. */
    public void setQos(Port port, byte[] slToVl, byte[][] vlArbitration) {
      port.setQos(slToVl, vlArbitration);
    }

    public void link(Port one, Port other) {
      one.linkTo(other);
      other.linkTo(one);
    }

    public Subnet build(Port smPort, String routingEngine) {
      return new Subnet(nodes, smPort, routingEngine);
    }
  }
}
