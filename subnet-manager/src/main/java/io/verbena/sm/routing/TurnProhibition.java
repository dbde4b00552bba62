package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.routing.Tables.Destination;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds a good {@link Ranking} for a graph of any shape. Every ranking is free of credit loops, but
 * they differ severalfold in how well routes can spread, so this tries several on a sample.
 */
final class TurnProhibition {
  private static final int MAX_STARTS = 16;
  private static final long MAX_WORK = 100_000_000;

  private TurnProhibition() {}

  static Ranking rank(SwitchGraph graph, int[] level) {
    List<Destination> sample = new ArrayList<>();
    for (Destination to : Destination.allOf(graph)) {
      if (to.isHost() && (sample.isEmpty() || sample.getLast().home() != to.home())) {
        sample.add(to);
      }
    }
    Ranking best = Ranking.bySearch(graph, Ranking.ofTree(graph, level).position);
    double least = strain(graph, best, sample);
    long work = 1 + 2L * sample.size() * graph.linkCount;
    int starts = Math.min(graph.size, Math.clamp(MAX_WORK / work, 1, MAX_STARTS));
    int[] central = mostCentralFirst(graph);
    for (int i = 0; i < starts; i++) {
      int start = central[i * graph.size / starts];
      for (int[] key : List.of(graph.distances(start), closestKnitFirst(graph, start))) {
        Ranking ranking = Ranking.bySearch(graph, key);
        double strain = strain(graph, ranking, sample);
        if (strain < least) {
          least = strain;
          best = ranking;
        }
      }
    }
    return best;
  }

  private static double strain(SwitchGraph graph, Ranking ranking, List<Destination> sample) {
    Tables tables = new Tables(graph, Engine.TURNS, ranking);
    sample.forEach(tables::route);
    return IntStream.of(tables.loads[0]).mapToDouble(Balancer::strain).sum();
  }

  /** The switches, by the sum of their distances to all others. */
  static int[] mostCentralFirst(SwitchGraph graph) {
    long[] sum = new long[graph.size];
    for (int s = 0; s < graph.size; s++) {
      for (int distance : graph.distances(s)) {
        sum[s] += distance == NONE ? graph.size : distance;
      }
    }
    return IntStream.range(0, graph.size)
        .boxed()
        .sorted(Comparator.comparingLong(s -> sum[s]))
        .mapToInt(s -> s)
        .toArray();
  }

  /**
   * By switch: its place in a search that always takes the switch with most links to those taken. A
   * switch forbids the turns between its earlier neighbours, and this keeps them few.
   */
  private static int[] closestKnitFirst(SwitchGraph graph, int start) {
    int[] place = SwitchGraph.filled(graph.size, NONE);
    int[] ties = new int[graph.size];
    int[] distance = graph.distances(start);
    for (int placed = 0, s = start; s != NONE; placed++) {
      place[s] = placed;
      for (int link : graph.links[s]) {
        ties[graph.to[link]]++;
      }
      s = NONE;
      for (int t = 0; t < graph.size; t++) {
        if (place[t] == NONE
            && (s == NONE
                || ties[t] > ties[s]
                || (ties[t] == ties[s] && distance[t] < distance[s]))) {
          s = t;
        }
      }
    }
    return place;
  }
}
