package io.verbena.sm.subnet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Every node, port and link that a sweep found, with what was programmed into them. The sweep puts
 * the nodes and ports together first; once they are in a subnet, neither they nor the arrays that
 * they were given may change.
 */
public final class Subnet {
  private final List<SubnetNode> nodes;
  private final List<SubnetPort> endPorts = new ArrayList<>();
  private final Map<Long, SubnetPort> byGuid = new HashMap<>();
  private final @Nullable SubnetPort[] byLid;
  private final SubnetPort smPort;
  private final String routingEngine;

  public Subnet(List<SubnetNode> nodes, SubnetPort smPort, String routingEngine) {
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
}
