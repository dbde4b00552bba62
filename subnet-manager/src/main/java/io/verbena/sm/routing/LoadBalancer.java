package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;
import static java.util.Objects.requireNonNull;

import io.verbena.sm.routing.ForwardingTableBuilder.Destination;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Moves routes off the busiest links, one entry at a time, onto other shortest allowed paths. The
 * first pick sees only a switch's own links; this sees the whole path.
 */
final class LoadBalancer {
  private static final int MAX_ROUNDS = 24;

  /** Work is counted in links looked at and not in time, so the result is always the same. */
  private static final long MAX_WORK = 150_000_000;

  private final ForwardingTableBuilder tables;
  private final SwitchGraph graph;
  private final NextHopCandidates candidates;
  private final RouteTracer tracer;
  private long work;

  LoadBalancer(ForwardingTableBuilder tables) {
    this.tables = tables;
    graph = tables.graph;
    candidates = tables.toHosts;
    tracer = new RouteTracer(graph);
  }

  void balance(List<Destination> destinations) {
    boolean moved = true;
    for (int round = 0; round < MAX_ROUNDS && moved && work < MAX_WORK; round++) {
      moved = false;
      int[][] busy = new int[tables.loads.length][];
      for (int offset = 0; offset < busy.length; offset++) {
        busy[offset] = busyLinks(tables.loads[offset]);
      }
      for (Destination to : destinations) {
        if (to.isHost() && work < MAX_WORK && crossesAny(to, busy[to.offset()])) {
          moved |= improve(to, null);
        }
      }
    }
  }

  /** Those nearer the maximum than the mean. A link no busier than a host's own holds none up. */
  private int[] busyLinks(int[] unweighted) {
    int[] load = new int[unweighted.length];
    Arrays.setAll(load, link -> (int) (unweighted[link] * graph.weight[link]));
    long sum = 0;
    int used = 0;
    int most = 0;
    for (int routes : load) {
      sum += routes;
      used += routes > 0 ? 1 : 0;
      most = Math.max(most, routes);
    }
    long limit = Math.max(graph.hostCount, (most + sum / Math.max(used, 1)) / 2);
    return most <= limit
        ? new int[0]
        : IntStream.range(0, load.length).filter(link -> load[link] > limit).toArray();
  }

  private boolean crossesAny(Destination to, int[] links) {
    byte[] column = requireNonNull(tables.columns[to.lid()]);
    boolean followed = false;
    for (int link : links) {
      int s = graph.from(link);
      work++;
      if (graph.link(s, column) == link) {
        if (!followed) {
          tracer.follow(column);
          work += graph.size;
          followed = true;
        }
        if (tracer.routes[s] > 0) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Gives each switch its best link for one host LID, and tells whether any changed.
   *
   * @param movable by switch, whether its entry may change; null if all may
   */
  boolean improve(Destination to, boolean @Nullable [] movable) {
    byte[] column = requireNonNull(tables.columns[to.lid()]);
    int[] load = tables.loads[to.offset()];
    candidates.selectHome(to.home());
    tracer.follow(column);
    work += 2L * graph.size;
    boolean moved = false;
    for (int i = candidates.reached - 1; i > 0; i--) {
      int s = candidates.nearestFirst[i];
      int routes = tracer.routes[s];
      if (routes > 0 && candidates.count[s] > 1 && (movable == null || movable[s])) {
        carry(s, -routes, load);
        int best = bestLink(s, routes, load);
        moved |= best != tracer.link[s];
        tracer.link[s] = best;
        column[s] = (byte) (best - graph.base[s]);
        carry(s, routes, load);
      }
      candidates.take(s, tracer.link[s]);
    }
    return moved;
  }

  private void carry(int s, int routes, int[] load) {
    for (int link = tracer.link[s]; link != NONE; link = tracer.link[graph.to[link]]) {
      load[link] += routes;
      tracer.routes[graph.to[link]] += routes;
    }
  }

  private int bestLink(int s, int routes, int[] load) {
    int best = tracer.link[s];
    double least = cost(best, routes, load) * 0.999_999;
    for (int i = 0; i < candidates.count[s]; i++) {
      int link = candidates.links[graph.base[s] + i];
      if (candidates.isOpen(s, link) && !turnsUp(s, graph.to[link])) {
        double cost = cost(link, routes, load);
        if (cost < least) {
          least = cost;
          best = link;
        }
      }
    }
    work += (long) candidates.count[s] * candidates.distance[s];
    return best;
  }

  private boolean turnsUp(int s, int t) {
    int onward = tracer.link[t];
    return candidates.descends(s, t) && onward != NONE && !candidates.descends(t, graph.to[onward]);
  }

  private double cost(int first, int routes, int[] load) {
    double cost = 0;
    for (int link = first; link != NONE; link = tracer.link[graph.to[link]]) {
      double weight = graph.weight[link];
      cost += loadCost((load[link] + routes) * weight) - loadCost(load[link] * weight);
    }
    return cost;
  }

  /** The cost is so steep that lowering its sum over the links lowers the maximum. */
  static double loadCost(double load) {
    double square = load * load;
    double fourth = square * square;
    return fourth * fourth;
  }
}
