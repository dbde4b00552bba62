package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds the levels of a tree: 0 for its leaves, and one more for each step towards the roots.
 *
 * <p>Hosts alone do not tell leaves from spines, since a leaf may be empty and a spine may hold a
 * storage server. So only well-filled switches start as leaves, and a switch above them counts as a
 * parent only if it joins leaves that nothing lower joins. The rest hang below their neighbours.
 */
final class TreeLevels {
  private static final int UNKNOWN = Integer.MIN_VALUE;

  private final SwitchGraph graph;
  private final int[] level;
  private final List<Integer> leaves;

  /** By leaf: the leaves that share an ancestor with it, among the levels found so far. */
  private final BitSet[] joined;

  TreeLevels(SwitchGraph graph) {
    this.graph = graph;
    level = SwitchGraph.filled(graph.size, UNKNOWN);
    leaves = pickLeaves();
    joined = new BitSet[leaves.size()];
    climb();
    placeRemaining();
  }

  /** The levels under the given roots. */
  static int[] below(SwitchGraph graph, int[] roots) {
    int[] distance = graph.distances(roots);
    int height = IntStream.of(distance).max().orElse(0);
    return IntStream.of(distance).map(down -> down == NONE ? 0 : height - down).toArray();
  }

  int[] bySwitch() {
    return level;
  }

  /** Why this is no fat tree, if it is none. Missing cables and a few stray ones are allowed. */
  Optional<String> whyNoFatTree() {
    long hostsAbove = 0;
    long sideways = 0;
    for (int s = 0; s < graph.size; s++) {
      hostsAbove += level[s] > 0 ? graph.hosts[s] : 0;
      for (int link : graph.links[s]) {
        sideways += level[graph.to[link]] == level[s] ? 1 : 0;
      }
    }
    long pairs = (long) leaves.size() * leaves.size();
    long pairsJoined = Arrays.stream(joined).mapToLong(BitSet::cardinality).sum();
    if (4 * hostsAbove > graph.hostCount) {
      return Optional.of(
          hostsAbove + " of its " + graph.hostCount + " hosts would be above the leaves");
    }
    if (10 * sideways > graph.linkCount) {
      return Optional.of(sideways / 2 + " cables join switches of the same level");
    }
    return 4 * pairsJoined < 3 * pairs
        ? Optional.of("many of its leaves have no switch above them both")
        : Optional.empty();
  }

  private List<Integer> pickLeaves() {
    List<Integer> picked = new ArrayList<>();
    int hostsSeen = 0;
    int typical = 0;
    for (int s : graph.sorted(Comparator.comparingInt(t -> -graph.hosts[t]))) {
      if (2 * hostsSeen <= graph.hostCount) {
        typical = graph.hosts[s];
      }
      hostsSeen += graph.hosts[s];
      if (graph.hosts[s] > 0 && 2 * graph.hosts[s] >= typical && !touchesLeaf(s)) {
        level[s] = 0;
        picked.add(s);
      }
    }
    return picked;
  }

  private boolean touchesLeaf(int s) {
    for (int link : graph.links[s]) {
      if (level[graph.to[link]] == 0) {
        return true;
      }
    }
    return false;
  }

  private void climb() {
    BitSet[] under = new BitSet[graph.size];
    for (int leaf = 0; leaf < joined.length; leaf++) {
      joined[leaf] = new BitSet();
      joined[leaf].set(leaf);
      under[leaves.get(leaf)] = (BitSet) joined[leaf].clone();
    }
    List<Integer> row = leaves;
    for (int height = 1; !row.isEmpty(); height++) {
      row = parents(row, under).stream().filter(s -> joinsMore(under[s])).toList();
      for (int s : row) {
        level[s] = height;
        for (int leaf = -1; (leaf = under[s].nextSetBit(leaf + 1)) >= 0; ) {
          joined[leaf].or(under[s]);
        }
      }
    }
  }

  /** The switches not seen before that touch a row, each given the leaves under it. */
  private List<Integer> parents(List<Integer> row, BitSet[] under) {
    BitSet parents = new BitSet();
    for (int s : row) {
      for (int link : graph.links[s]) {
        int parent = graph.to[link];
        if (under[parent] == null) {
          under[parent] = new BitSet();
          parents.set(parent);
        }
        if (parents.get(parent)) {
          under[parent].or(under[s]);
        }
      }
    }
    return parents.stream().boxed().toList();
  }

  private boolean joinsMore(BitSet under) {
    for (int leaf = -1; (leaf = under.nextSetBit(leaf + 1)) >= 0; ) {
      BitSet unjoined = (BitSet) under.clone();
      unjoined.andNot(joined[leaf]);
      if (!unjoined.isEmpty()) {
        return true;
      }
    }
    return false;
  }

  private void placeRemaining() {
    Deque<Integer> queue = new ArrayDeque<>();
    int[] highestFirst = graph.sorted((a, b) -> Integer.compare(level[b], level[a]));
    IntStream.of(highestFirst).filter(s -> level[s] != UNKNOWN).forEach(queue::add);
    while (!queue.isEmpty()) {
      int s = queue.remove();
      for (int link : graph.links[s]) {
        if (level[graph.to[link]] == UNKNOWN) {
          level[graph.to[link]] = level[s] - 1;
          queue.add(graph.to[link]);
        }
      }
    }
    Arrays.setAll(level, s -> level[s] == UNKNOWN ? 0 : level[s]);
  }
}
