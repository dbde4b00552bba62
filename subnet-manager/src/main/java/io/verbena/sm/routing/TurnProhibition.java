package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.routing.ForwardingTableBuilder.Destination;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds a good {@link SwitchRanking} for a graph of any shape. Every ranking is free of credit
 * loops, but they differ severalfold in how well routes can spread, so this tries several on a
 * sample.
 */
final class TurnProhibition {
  private static final int MAX_STARTS = 16;
  private static final long MAX_WORK = 100_000_000;

  private TurnProhibition() {}

  static SwitchRanking rank(SwitchGraph graph, int[] level) {
    long homes = IntStream.of(graph.hosts).filter(hosts -> hosts > 0).count();
    long affordable = MAX_WORK / (1 + 2 * homes * graph.linkCount);
    int starts = Math.min(graph.size, Math.clamp(affordable, 1, MAX_STARTS));
    List<Destination> sample = sample(graph, Math.max(1, affordable / MAX_STARTS));
    SwitchRanking best =
        SwitchRanking.bySearch(graph, SwitchRanking.ofTree(graph, level).position());
    double least = loadCost(graph, best, sample);
    int[] central = mostCentralFirst(graph);
    for (int i = 0; i < starts; i++) {
      int start = central[i * graph.size / starts];
      for (int[] key : List.of(graph.distances(start), mostConnectedFirst(graph, start))) {
        SwitchRanking ranking = SwitchRanking.bySearch(graph, key);
        double loadCost = loadCost(graph, ranking, sample);
        if (loadCost < least) {
          least = loadCost;
          best = ranking;
        }
      }
    }
    return best;
  }

  private static List<Destination> sample(SwitchGraph graph, long perHome) {
    List<Destination> sample = new ArrayList<>();
    int[] taken = new int[graph.size];
    for (Destination to : Destination.allOf(graph)) {
      if (to.isHost() && to.offset() == 0 && taken[to.home()]++ < perHome) {
        sample.add(to);
      }
    }
    return sample;
  }

  private static double loadCost(
      SwitchGraph graph, SwitchRanking ranking, List<Destination> sample) {
    ForwardingTableBuilder tables = new ForwardingTableBuilder(graph, RoutingEngine.TURNS, ranking);
    sample.forEach(tables::route);
    return IntStream.range(0, graph.weight.length)
        .mapToDouble(link -> LoadBalancer.loadCost(tables.loads[0][link] * graph.weight[link]))
        .sum();
  }

  /** The switches, by the sum of their distances to all others. */
  static int[] mostCentralFirst(SwitchGraph graph) {
    long[] sum = new long[graph.size];
    for (int s = 0; s < graph.size; s++) {
      for (int distance : graph.distances(s)) {
        sum[s] += distance == NONE ? graph.size : distance;
      }
    }
    return graph.sorted(Comparator.comparingLong(s -> sum[s]));
  }

  /**
   * By switch: its place in a search that always takes the switch with most links to those taken,
   * and of those the one touched last. It winds through a torus ring by ring and plane by plane,
   * where a search by distance would crowd routes around its start.
   */
  private static int[] mostConnectedFirst(SwitchGraph graph, int start) {
    int[] place = SwitchGraph.filled(graph.size, NONE);
    int[] ties = new int[graph.size];
    int[] touched = new int[graph.size];
    int clock = 0;
    for (int placed = 0, s = start; s != NONE; placed++) {
      place[s] = placed;
      for (int i = graph.links[s].length - 1; i >= 0; i--) {
        int neighbour = graph.to[graph.links[s][i]];
        ties[neighbour]++;
        touched[neighbour] = ++clock;
      }
      s = NONE;
      for (int t = 0; t < graph.size; t++) {
        if (place[t] == NONE
            && (s == NONE || (ties[t] == ties[s] ? touched[t] > touched[s] : ties[t] > ties[s]))) {
          s = t;
        }
      }
    }
    return place;
  }
}
