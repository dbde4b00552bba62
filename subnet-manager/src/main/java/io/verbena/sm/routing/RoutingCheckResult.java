package io.verbena.sm.routing;

import java.util.List;

/**
 * What the check of a routing found. A route is one host's path to one LID of another host.
 *
 * @param unreachable how many pairs of an end port and a LID, switches' included, have no path
 * @param creditLoop the output ports of one loop, each waiting for the next; empty if there is none
 * @param hops how many routes cross each number of cables, the two hosts' own included
 * @param loads how many routes leave by a link, by LID offset and port
 */
@SuppressWarnings("ArrayRecordComponent")
public record RoutingCheckResult(
    long unreachable, List<Integer> creditLoop, List<Long> hops, int[][] loads) {
  /** How many routes leave by a port for another switch. */
  public long load(int port) {
    long routes = 0;
    for (int[] load : loads) {
      routes += load[port];
    }
    return routes;
  }

  /** The most routes that go one way along a cable between switches. */
  public long maxLoad() {
    long most = 0;
    for (int port = 0; port < loads[0].length; port++) {
      most = Math.max(most, load(port));
    }
    return most;
  }
}
