package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How a graph differs from the one before it. Switches are matched by GUID. */
final class SwitchGraphDiff {
  /** By switch: its index in the earlier graph, or NONE. */
  final int[] before;

  private final SwitchGraph earlier;
  private final SwitchGraph graph;
  private final boolean sameSwitches;

  SwitchGraphDiff(SwitchGraph earlier, SwitchGraph graph) {
    this.earlier = earlier;
    this.graph = graph;
    before = SwitchGraph.filled(graph.size, NONE);
    for (int s = 0, old = 0; s < graph.size && old < earlier.size; ) {
      int order = Long.compareUnsigned(graph.guid(s), earlier.guid(old));
      if (order == 0 && graph.portCount[s] == earlier.portCount[old]) {
        before[s] = old;
      }
      s += order <= 0 ? 1 : 0;
      old += order >= 0 ? 1 : 0;
    }
    sameSwitches = Arrays.equals(before, IntStream.range(0, earlier.size).toArray());
  }

  /** An earlier column in today's indices: the very same array, if they have not changed. */
  byte @Nullable [] carry(byte @Nullable [] column) {
    if (sameSwitches || column == null) {
      return column;
    }
    byte[] carried = new byte[graph.size];
    for (int s = 0; s < graph.size; s++) {
      carried[s] = before[s] == NONE ? (byte) CheckedRouting.NO_ROUTE : column[before[s]];
    }
    return carried;
  }

  /** Copies what was known of each earlier link to the same link today. */
  void carry(int[] byEarlierLink, int[] byLink) {
    for (int s = 0; s < graph.size; s++) {
      if (before[s] != NONE) {
        System.arraycopy(
            byEarlierLink, earlier.base[before[s]], byLink, graph.base[s], graph.portCount[s] + 1);
      }
    }
  }

  boolean keepsHome(int lid) {
    int home = earlier.home(lid);
    return home != NONE && home == before[graph.home(lid)];
  }

  /** Whether the links are just as they were, and no LID is new. */
  boolean isReturn() {
    return gainedLinks().length == 0
        && lostLinks().length == 0
        && IntStream.rangeClosed(1, graph.topology.topLid())
            .allMatch(lid -> graph.home(lid) == NONE || keepsHome(lid));
  }

  /** The links that were not there, led elsewhere or ran at another rate. */
  int[] gainedLinks() {
    return Arrays.stream(graph.links)
        .flatMapToInt(IntStream::of)
        .filter(
            link ->
                formerEnd(link) == NONE
                    || formerEnd(link) != before[graph.to[link]]
                    || !earlier.topology.rate(formerPort(link)).equals(graph.topology.rate(link)))
        .toArray();
  }

  /** The ports of today's switches that led to a switch, and no longer do. */
  int[] lostLinks() {
    IntStream.Builder lost = IntStream.builder();
    for (int s = 0; s < graph.size; s++) {
      for (int port = graph.base[s]; port <= graph.base[s] + graph.portCount[s]; port++) {
        if (graph.to[port] == NONE && formerEnd(port) != NONE) {
          lost.add(port);
        }
      }
    }
    return lost.build().toArray();
  }

  private int formerEnd(int port) {
    return before[graph.from(port)] == NONE ? NONE : earlier.to[formerPort(port)];
  }

  private int formerPort(int port) {
    int s = graph.from(port);
    return earlier.base[before[s]] + port - graph.base[s];
  }
}
