package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** The channel dependency graph: which links a packet may wait for while it holds another. */
final class ChannelDependencyGraph {
  private static final byte UNSEEN = 0;
  private static final byte ON_PATH = 1;
  private static final byte CLEARED = 2;

  private final SwitchGraph graph;
  private final int words;

  /** For each link, a bit for each port number of the switch that it leads to. */
  private final long[] turns;

  ChannelDependencyGraph(SwitchGraph graph) {
    this.graph = graph;
    words = IntStream.of(graph.portCount).max().orElse(0) / Long.SIZE + 1;
    turns = new long[graph.to.length * words];
  }

  void add(int link, int nextPortNumber) {
    turns[link * words + (nextPortNumber >>> 6)] |= 1L << nextPortNumber;
  }

  /**
   * Whether a packet that holds one link may wait for another, which leaves where the first ends.
   */
  boolean has(int link, int onward) {
    int number = onward - graph.base[graph.to[link]];
    return (turns[link * words + (number >>> 6)] & 1L << number) != 0;
  }

  void addAll(ChannelDependencyGraph other) {
    Arrays.setAll(turns, word -> turns[word] | other.turns[word]);
  }

  /** Adds what multicast does on a tree: whatever comes in by one link goes out by the others. */
  void addTree(int[] upLinks) {
    boolean[] inTree = new boolean[graph.to.length];
    for (int link : upLinks) {
      if (link != NONE) {
        inTree[link] = true;
        inTree[graph.back[link]] = true;
      }
    }
    for (int s = 0; s < graph.size; s++) {
      for (int in : graph.links[s]) {
        for (int out : graph.links[s]) {
          if (inTree[in] && inTree[out] && in != out) {
            add(graph.back[in], out - graph.base[s]);
          }
        }
      }
    }
  }

  /** The links of a cycle, or none. */
  List<Integer> findCycle() {
    byte[] state = new byte[graph.to.length];
    int[] path = new int[graph.linkCount];
    int[] tried = new int[graph.to.length];
    for (int start = 0; start < state.length; start++) {
      if (graph.to[start] == NONE || state[start] != UNSEEN) {
        continue;
      }
      path[0] = start;
      for (int depth = 0; depth >= 0; ) {
        int link = path[depth];
        state[link] = ON_PATH;
        int onward = nextUntried(link, tried);
        if (onward == NONE) {
          state[link] = CLEARED;
          depth--;
        } else if (state[onward] == ON_PATH) {
          return Arrays.stream(path, 0, depth + 1).dropWhile(l -> l != onward).boxed().toList();
        } else if (state[onward] == UNSEEN) {
          path[++depth] = onward;
        }
      }
    }
    return List.of();
  }

  private int nextUntried(int link, int[] tried) {
    int s = graph.to[link];
    while (tried[link] < graph.portCount[s]) {
      int number = ++tried[link];
      if ((turns[link * words + (number >>> 6)] & 1L << number) != 0) {
        return graph.base[s] + number;
      }
    }
    return NONE;
  }
}
