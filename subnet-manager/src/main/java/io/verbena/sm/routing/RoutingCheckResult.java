package io.verbena.sm.routing;

import java.util.List;

/** What the check of a routing found. A route is one host's path to one LID of another host. */
public final class RoutingCheckResult {
  private final long unreachable;
  private final List<Integer> creditLoop;
  private final List<Long> hops;

  /** By LID offset and port. */
  final int[][] loads;

  RoutingCheckResult(long unreachable, List<Integer> creditLoop, List<Long> hops, int[][] loads) {
    this.unreachable = unreachable;
    this.creditLoop = creditLoop;
    this.hops = hops;
    this.loads = loads;
  }

  /** How many pairs of an end port and a LID, those of switches included, have no path. */
  public long unreachable() {
    return unreachable;
  }

  /** The output ports of one credit loop, each waiting for the next; empty if there is none. */
  public List<Integer> creditLoop() {
    return creditLoop;
  }

  /** How many routes cross each number of cables, the two hosts' own included. */
  public List<Long> hops() {
    return hops;
  }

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
