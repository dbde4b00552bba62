package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The fat-tree rule: each host has a down path, which leads from a root down to it, and routes to
 * the host climb until they meet that down path. In a full tree no two hosts then share a link on
 * the way down, and every shift permutation runs without contention.
 */
final class FatTreeDownPaths {
  private final SwitchGraph graph;
  private final int[][] toParents;
  private final int[][] toChildren;

  /** By switch: the weight of its fastest link up. A slower one gets routes only by its load. */
  private final double[] leastWeights;

  /** By LID offset and switch: how many down paths it is on. */
  private final int[][] pathCounts;

  FatTreeDownPaths(SwitchGraph graph, int[] level, int offsets) {
    this.graph = graph;
    toParents = new int[graph.size][];
    toChildren = new int[graph.size][];
    for (int s = 0; s < graph.size; s++) {
      toParents[s] = linksOf(s, level, 1);
      toChildren[s] = linksOf(s, level, -1);
    }
    leastWeights =
        Arrays.stream(toParents)
            .mapToDouble(
                up -> IntStream.of(up).mapToDouble(link -> graph.weight[link]).min().orElse(1))
            .toArray();
    pathCounts = new int[offsets][graph.size];
  }

  private int[] linksOf(int s, int[] level, int direction) {
    int[] found = new int[graph.links[s].length];
    int count = 0;
    for (int link : graph.links[s]) {
      if (Integer.signum(level[graph.to[link]] - level[s]) == direction) {
        found[count++] = link;
      }
    }
    return Arrays.copyOf(found, count);
  }

  /** Picks a down path, and names in {@code wanted} the link towards it of each switch under it. */
  void suggest(int home, int offset, NextHopCandidates candidates, int[] load, int[] wanted) {
    for (int s = home; (s = climb(s, offset, candidates, load, wanted)) != NONE; ) {
      pathCounts[offset][s]++;
      gather(s, candidates, load, wanted);
    }
  }

  /** The parent with the emptiest link down. Ties start elsewhere for each of a port's LIDs. */
  private int climb(int s, int offset, NextHopCandidates candidates, int[] load, int[] wanted) {
    int[] parents = toParents[s];
    int best = NONE;
    long least = Long.MAX_VALUE;
    for (int i = 0; i < parents.length; i++) {
      int up = parents[(i + offset * stride(parents)) % parents.length];
      int parent = graph.to[up];
      long cost =
          graph.burden(up, load[graph.back[up]], graph.hostCount) << 20
              | pathCounts[offset][parent];
      if (cost < least && candidates.permits(parent, graph.back[up])) {
        least = cost;
        best = up;
      }
    }
    if (best == NONE) {
      return NONE;
    }
    wanted[graph.to[best]] = graph.back[best];
    return graph.to[best];
  }

  private int stride(int[] parents) {
    return Math.max(1, parents.length / pathCounts.length);
  }

  private void gather(int s, NextHopCandidates candidates, int[] load, int[] wanted) {
    for (int down : toChildren[s]) {
      int child = graph.to[down];
      int up = graph.back[down];
      if (wanted[child] == NONE) {
        if (graph.weight[up] <= leastWeights[child] && candidates.permits(child, up)) {
          wanted[child] = up;
          if (toChildren[child].length > 0) {
            gather(child, candidates, load, wanted);
          }
        }
      } else if (graph.to[wanted[child]] == s
          && load[up] < load[wanted[child]]
          && graph.weight[up] <= leastWeights[child]) {
        wanted[child] = up;
      }
    }
  }
}
