package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds forwarding tables, one LID's column at a time, and counts the load that they put on each
 * link.
 *
 * <p>With an LMC, the first LIDs of all ports are balanced among themselves, and so are the second
 * ones: most programs use only one offset.
 */
final class ForwardingTableBuilder {
  final SwitchGraph graph;

  /** By LID. */
  final byte[] @Nullable [] columns;

  /** By LID offset and link: how many routes from host to host cross it. */
  final int[][] loads;

  /** What routes to hosts may do. */
  final NextHopCandidates toHosts;

  /** What routes to switches and aggregation nodes may do. Even minhop keeps these in order. */
  private final NextHopCandidates toOthers;

  private final @Nullable FatTreeDownPaths downPaths;
  private final int[] wanted;
  private final int[] routes;

  ForwardingTableBuilder(SwitchGraph graph, RoutingEngine engine, SwitchRanking ranking) {
    this.graph = graph;
    Topology topology = graph.topology;
    int offsets = graph.offsets;
    columns = new byte[topology.topLid() + 1][];
    loads = new int[offsets][topology.portLimit()];
    toOthers = new NextHopCandidates(graph, ranking.position());
    toHosts =
        engine == RoutingEngine.MINHOP
            ? new NextHopCandidates(graph, new int[graph.size])
            : toOthers;
    int[] level = ranking.level();
    downPaths =
        engine == RoutingEngine.FTREE && level != null
            ? new FatTreeDownPaths(graph, level, offsets)
            : null;
    wanted = new int[graph.size];
    routes = new int[graph.size];
  }

  /** A LID to route: the {@code offset}th of an end port. */
  record Destination(int lid, int offset, int home, int exitNumber, boolean isHost) {
    /** Every LID that has a home, those of one home together. */
    static List<Destination> allOf(SwitchGraph graph) {
      Topology topology = graph.topology;
      List<Destination> all = new ArrayList<>(topology.topLid());
      for (int home = 0; home < graph.size; home++) {
        for (int port : graph.endPorts[home]) {
          int exit = topology.number(graph.exit(port));
          for (int offset = 0; offset < topology.lidCount(port); offset++) {
            int lid = topology.lid(port) + offset;
            all.add(new Destination(lid, offset, home, exit, graph.isHost(port)));
          }
        }
      }
      return all;
    }
  }

  /** Routes a LID from scratch. */
  void route(Destination to) {
    NextHopCandidates candidates = selectHome(to);
    Arrays.fill(wanted, NONE);
    if (downPaths != null && to.isHost()) {
      downPaths.suggest(to.home(), to.offset(), candidates, loads[to.offset()], wanted);
    }
    columns[to.lid()] = fill(to, candidates);
  }

  /** Routes a LID by the entries of {@code like}, wherever they are on shortest allowed paths. */
  byte[] routeLike(Destination to, byte[] like) {
    NextHopCandidates candidates = selectHome(to);
    for (int s = 0; s < graph.size; s++) {
      wanted[s] = graph.link(s, like);
    }
    byte[] column = fill(to, candidates);
    columns[to.lid()] = column;
    return column;
  }

  private NextHopCandidates selectHome(Destination to) {
    NextHopCandidates candidates = to.isHost() ? toHosts : toOthers;
    candidates.selectHome(to.home());
    return candidates;
  }

  private byte[] fill(Destination to, NextHopCandidates candidates) {
    byte[] column = new byte[graph.size];
    Arrays.fill(column, (byte) CheckedRouting.NO_ROUTE);
    column[to.home()] = (byte) to.exitNumber();
    int[] load = loads[to.offset()];
    if (to.isHost()) {
      System.arraycopy(graph.hosts, 0, routes, 0, graph.size);
    } else {
      Arrays.fill(routes, 0);
    }
    for (int i = candidates.reached - 1; i > 0; i--) {
      int s = candidates.nearestFirst[i];
      int link = candidates.permits(s, wanted[s]) ? wanted[s] : pick(s, to, candidates);
      candidates.take(s, link);
      column[s] = (byte) (link - graph.base[s]);
      if (routes[s] != 0) {
        load[link] += routes[s];
        routes[graph.to[link]] += routes[s];
      }
    }
    return column;
  }

  /** The open link that costs least. Ties go round. */
  private int pick(int s, Destination to, NextHopCandidates candidates) {
    int count = candidates.count[s];
    int at = count == 1 ? 0 : (to.lid() + s) % count;
    int best = NONE;
    long least = Long.MAX_VALUE;
    for (int i = 0; i < count && least > 0; i++) {
      int link = candidates.links[graph.base[s] + at];
      if (candidates.isOpen(s, link)) {
        long cost = cost(s, link, to, candidates);
        best = cost < least ? link : best;
        least = Math.min(cost, least);
      }
      at = at + 1 == count ? 0 : at + 1;
    }
    return best;
  }

  private long cost(int s, int link, Destination to, NextHopCandidates candidates) {
    if (routes[s] == 0) {
      // A switch that carries no host's route here must not get in the way of one that does.
      return candidates.constrains(s, link) ? 1 : 0;
    }
    long cost = 2 * graph.burden(link, loads[to.offset()][link], routes[s]);
    for (int lid = to.lid() - to.offset(); lid < to.lid(); lid++) {
      byte[] sibling = columns[lid];
      if (sibling != null && graph.link(s, sibling) == link) {
        return cost + 1;
      }
    }
    return cost;
  }
}
