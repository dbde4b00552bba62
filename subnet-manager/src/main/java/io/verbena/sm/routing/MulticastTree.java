package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The ports of each switch that forward one multicast group.
 *
 * <p>Each switch has at most one link up the ranking in it, so no packet turns from down to up.
 * Groups spread over equal paths by their MLIDs.
 */
public final class MulticastTree {
  private final SwitchGraph graph;
  private final SwitchRanking ranking;
  private final int @Nullable [] onlyTree;
  private final int mlid;

  /** By switch. */
  private final NavigableMap<Integer, BitSet> ports = new TreeMap<>();

  MulticastTree(
      SwitchGraph graph,
      SwitchRanking ranking,
      int @Nullable [] onlyTree,
      int mlid,
      int[] memberLids) {
    this.graph = graph;
    this.ranking = ranking;
    this.onlyTree = onlyTree;
    this.mlid = mlid;
    Map<Integer, BitSet> members = new TreeMap<>();
    for (int lid : memberLids) {
      int home = graph.home(lid);
      if (home != NONE) {
        int exit = graph.exit(graph.topology.portWithLid(lid));
        members.computeIfAbsent(home, _ -> new BitSet()).set(exit - graph.base[home]);
      }
    }
    members.forEach(
        (home, numbers) -> {
          graft(home);
          portsOf(home).or(numbers);
        });
    for (int s : List.copyOf(ports.keySet())) {
      prune(s);
    }
  }

  /** Joins a switch by a shortest climb to the tree, or to the top if there is no tree yet. */
  private void graft(int member) {
    Map<Integer, Integer> reachedBy = new HashMap<>();
    int s = climb(member, reachedBy);
    for (Integer link; (link = reachedBy.get(s)) != null; s = graph.from(link)) {
      portsOf(s).set(graph.back[link] - graph.base[s]);
      portsOf(graph.from(link)).set(graph.topology.number(link));
    }
  }

  private int climb(int member, Map<Integer, Integer> reachedBy) {
    Deque<Integer> queue = new ArrayDeque<>();
    int s = member;
    for (; !ports.containsKey(s); s = queue.remove()) {
      int[] links = graph.links[s];
      for (int i = 0; i < links.length; i++) {
        int link = links[(i + spread(s)) % links.length];
        int above = graph.to[link];
        boolean usable = onlyTree == null ? ranking.leadsUp(s, above) : onlyTree[s] == link;
        if (usable && reachedBy.putIfAbsent(above, link) == null) {
          if (ports.containsKey(above)) {
            return above;
          }
          queue.add(above);
        }
      }
      if (queue.isEmpty()) {
        return reachedBy.keySet().stream().reduce(member, (a, b) -> ranking.leadsUp(a, b) ? b : a);
      }
    }
    return s;
  }

  private int spread(int s) {
    return Long.hashCode((graph.guid(s) + mlid) * 0x9e37_79b9_7f4a_7c15L) >>> 8;
  }

  /** Cuts back a branch that ends at a switch with no member, as the first climb leaves one. */
  private void prune(int end) {
    for (int s = end; ports.containsKey(s) && portsOf(s).cardinality() == 1; ) {
      int link = graph.base[s] + portsOf(s).nextSetBit(0);
      if (graph.to[link] == NONE) {
        return;
      }
      ports.remove(s);
      s = graph.to[link];
      portsOf(s).clear(graph.back[link] - graph.base[s]);
    }
  }

  private BitSet portsOf(int s) {
    return ports.computeIfAbsent(s, _ -> new BitSet());
  }

  /** The nodes of the switches in the tree. */
  public int[] switches() {
    return ports.keySet().stream().mapToInt(s -> graph.node[s]).toArray();
  }

  /** The numbers of a switch's ports in the tree; 0 among them if it is a member itself. */
  public BitSet ports(int node) {
    BitSet numbers = ports.get(graph.switchOf[node]);
    return numbers == null ? new BitSet() : (BitSet) numbers.clone();
  }
}
