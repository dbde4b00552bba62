package io.verbena.sm.plan;

import io.verbena.sm.topology.Topology;
import java.util.stream.IntStream;

/** What a topology is made of. */
final class TopologySummary {
  final int[] switches;

  /** The ports that lead from one switch to another: two for each cable. */
  final int[] links;

  final int hostPorts;
  final int aggregationNodes;

  /** How many routes leave each host: the measure of a busy link. */
  final long routesPerHost;

  TopologySummary(Topology topology) {
    switches = IntStream.range(0, topology.nodeCount()).filter(topology::isSwitch).toArray();
    links =
        IntStream.range(0, topology.portLimit())
            .filter(port -> topology.isSwitch(topology.node(port)))
            .filter(port -> RoutingPlan.leadsToSwitch(topology, port))
            .filter(port -> topology.node(topology.peer(port)) != topology.node(port))
            .toArray();
    int hosts = 0;
    int others = 0;
    int lids = 0;
    for (int port = 0; port < topology.portLimit(); port++) {
      if (topology.lid(port) != 0 && topology.isHost(topology.node(port))) {
        hosts++;
        lids = topology.lidCount(port);
      } else if (topology.lid(port) != 0 && topology.number(port) != 0) {
        others++;
      }
    }
    hostPorts = hosts;
    aggregationNodes = others;
    routesPerHost = (hosts - 1L) * lids;
  }
}
