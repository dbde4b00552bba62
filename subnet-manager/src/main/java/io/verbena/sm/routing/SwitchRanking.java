package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An order of the switches, from which freedom from credit loops follows.
 *
 * <p>A link leads <em>up</em> if it goes to an earlier switch, and no route may go up after it has
 * gone down. Any cycle of links has such a turn at its latest switch, so no routes can close one.
 * Every switch but the first has an earlier neighbour, so any two are joined through the first.
 *
 * @param position by switch, its place in the order
 * @param level by switch, its level, if the order was made from a tree's
 */
@SuppressWarnings("ArrayRecordComponent")
record SwitchRanking(int[] position, int @Nullable [] level) {
  /**
   * An order that keeps a tree's own routes, although a tree has many roots and an order only one.
   *
   * <p>It begins with one leaf, then that leaf's ancestors from the bottom up, then the rest from
   * the top down. Each switch then follows at most one of its children, so every route that climbs
   * the tree and descends it is still allowed, and routes from spine to spine turn at that one
   * leaf. Where missing cables hide a switch from that leaf, the first switch to reach it serves
   * instead.
   */
  static SwitchRanking ofTree(SwitchGraph graph, int[] level) {
    Search search = new Search(graph, Comparator.comparingInt(s -> -level[s]));
    Deque<Integer> cone = new ArrayDeque<>();
    for (int start : startsOfTree(graph, level)) {
      for (int s = search.begin(start); s != NONE; s = search.next()) {
        search.place(s);
        for (cone.add(s); !cone.isEmpty(); ) {
          int child = cone.remove();
          for (int link : graph.links[child]) {
            int parent = graph.to[link];
            if (level[parent] > level[child] && search.position[parent] == NONE) {
              search.place(parent);
              cone.add(parent);
            }
          }
        }
      }
    }
    return new SwitchRanking(search.position, level);
  }

  /** The root if there is only one; otherwise the switches of the level with most hosts. */
  private static int[] startsOfTree(SwitchGraph graph, int[] level) {
    int top = IntStream.of(level).max().orElse(0);
    boolean oneRoot = IntStream.of(level).filter(height -> height == top).count() == 1;
    Map<Integer, Integer> hosts = new HashMap<>();
    for (int s = 0; s < graph.size; s++) {
      hosts.merge(level[s], graph.hosts[s], Integer::sum);
    }
    return graph.sorted(
        Comparator.<Integer>comparingInt(s -> oneRoot && level[s] == top ? 0 : 1)
            .thenComparingInt(s -> -hosts.getOrDefault(level[s], 0))
            .thenComparingInt(s -> level[s]));
  }

  /**
   * The order in which a search meets the switches, if it takes the least of those it can reach.
   */
  static SwitchRanking bySearch(SwitchGraph graph, int[] key) {
    Comparator<Integer> byKey = Comparator.comparingInt(s -> key[s]);
    Search search = new Search(graph, byKey);
    for (int start : graph.sorted(byKey)) {
      for (int s = search.begin(start); s != NONE; s = search.next()) {
        search.place(s);
      }
    }
    return new SwitchRanking(search.position, null);
  }

  /**
   * This order on a changed graph, altered only if some switch has lost its way up.
   *
   * @param before by switch of that graph: its index here, or NONE
   */
  SwitchRanking carriedTo(SwitchGraph graph, int[] before) {
    int[] key = IntStream.of(before).map(s -> s == NONE ? position.length : position[s]).toArray();
    SwitchRanking mended = bySearch(graph, key);
    int[] heights = level;
    if (heights == null) {
      return mended;
    }
    int[] carried = IntStream.of(before).map(s -> s == NONE ? 0 : heights[s]).toArray();
    return mended.reversedSince(this, graph, before).length == 0
        ? new SwitchRanking(mended.position, carried)
        : ofTree(graph, carried);
  }

  /** The links that lead up here and led down in an earlier order, or the reverse, or are new. */
  int[] reversedSince(SwitchRanking earlier, SwitchGraph graph, int[] before) {
    IntStream.Builder reversed = IntStream.builder();
    for (int s = 0; s < graph.size; s++) {
      for (int link : graph.links[s]) {
        int t = graph.to[link];
        if (before[s] == NONE
            || before[t] == NONE
            || leadsUp(s, t) != earlier.leadsUp(before[s], before[t])) {
          reversed.add(link);
        }
      }
    }
    return reversed.build().toArray();
  }

  /**
   * The order nearest to this one that allows all these turns, or null if there is none. It is
   * built from its end: the latest switch must be one through which no packet passes between two
   * others.
   */
  @Nullable SwitchRanking allowing(SwitchGraph graph, ChannelDependencyGraph turns) {
    int[] place = SwitchGraph.filled(graph.size, NONE);
    NavigableSet<Integer> candidates = new TreeSet<>(Comparator.comparingInt(s -> position[s]));
    IntStream.range(0, graph.size).forEach(candidates::add);
    int left = graph.size;
    while (!candidates.isEmpty()) {
      int s = candidates.removeLast();
      int[] open =
          IntStream.of(graph.links[s]).filter(link -> place[graph.to[link]] == NONE).toArray();
      if ((open.length > 0 || left == 1) && !anyTurn(graph, turns, open)) {
        place[s] = --left;
        IntStream.of(open).forEach(link -> candidates.add(graph.to[link]));
      }
    }
    return left == 0 ? new SwitchRanking(place, level) : null;
  }

  private static boolean anyTurn(SwitchGraph graph, ChannelDependencyGraph turns, int[] links) {
    for (int in : links) {
      for (int out : links) {
        if (turns.has(graph.back[in], out)) {
          return true;
        }
      }
    }
    return false;
  }

  boolean leadsUp(int from, int to) {
    return position[to] < position[from];
  }

  /** By switch: its link to its earliest neighbour, or NONE for the first. They span the graph. */
  int[] spanningTree(SwitchGraph graph) {
    int[] up = SwitchGraph.filled(graph.size, NONE);
    for (int s = 0; s < graph.size; s++) {
      for (int link : graph.links[s]) {
        if (leadsUp(up[s] == NONE ? s : graph.to[up[s]], graph.to[link])) {
          up[s] = link;
        }
      }
    }
    return up;
  }

  /** Places switches one by one, and offers the best neighbour of those placed; ties by age. */
  private static final class Search {
    final int[] position;
    private final SwitchGraph graph;
    private final int[] met;
    private final Queue<Integer> frontier;
    private int placed;
    private int meetings;

    Search(SwitchGraph graph, Comparator<Integer> order) {
      this.graph = graph;
      position = SwitchGraph.filled(graph.size, NONE);
      met = SwitchGraph.filled(graph.size, NONE);
      frontier = new PriorityQueue<>(order.thenComparingInt(s -> met[s]));
    }

    /** The switch, or NONE if a search from elsewhere has placed it. */
    int begin(int s) {
      return position[s] == NONE ? s : NONE;
    }

    void place(int s) {
      position[s] = placed++;
      for (int link : graph.links[s]) {
        int neighbour = graph.to[link];
        if (met[neighbour] == NONE) {
          met[neighbour] = meetings++;
          frontier.add(neighbour);
        }
      }
    }

    int next() {
      while (!frontier.isEmpty()) {
        int s = frontier.remove();
        if (position[s] == NONE) {
          return s;
        }
      }
      return NONE;
    }
  }
}
