package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.Arrays;

/**
 * For one home, the links by which each switch can reach it on a shortest allowed path.
 *
 * <p>A forwarding table cannot tell where a packet came from. So a switch that any neighbour enters
 * from above must itself go down, and whoever picks among these links does so from the farthest
 * switch to the nearest, reporting each pick to {@link #take}.
 */
final class NextHopCandidates {
  /** The switches that can reach the home, which comes first, by distance. */
  final int[] nearestFirst;

  /** A switch's choices are here from its {@link SwitchGraph#base} on. */
  final int[] links;

  final int[] count;
  final int[] distance;
  int reached;

  private final SwitchGraph graph;
  private final int[] position;
  private final boolean[] canDescend;
  private final boolean[] canClimb;
  private final boolean[] mustDescend;
  private int home = NONE;

  /** With every position the same, all turns are allowed. */
  NextHopCandidates(SwitchGraph graph, int[] position) {
    this.graph = graph;
    this.position = position;
    nearestFirst = new int[graph.size];
    links = new int[graph.to.length];
    count = new int[graph.size];
    distance = new int[graph.size];
    canDescend = new boolean[graph.size];
    canClimb = new boolean[graph.size];
    mustDescend = new boolean[graph.size];
  }

  /** Gets ready for a column with this home. */
  void selectHome(int newHome) {
    Arrays.fill(mustDescend, false);
    if (newHome == home) {
      return;
    }
    home = newHome;
    Arrays.fill(distance, NONE);
    Arrays.fill(count, 0);
    Arrays.fill(canDescend, false);
    Arrays.fill(canClimb, false);
    distance[home] = 0;
    canDescend[home] = true;
    nearestFirst[0] = home;
    reached = 1;
    for (int next = 0; next < reached; next++) {
      offerToNeighbours(nearestFirst[next]);
    }
  }

  private void offerToNeighbours(int t) {
    int further = distance[t] + 1;
    for (int link : graph.links[t]) {
      int s = graph.to[link];
      if (distance[s] != NONE && distance[s] != further) {
        continue;
      }
      boolean down = descends(s, t);
      if (down && !canDescend[t]) {
        continue;
      }
      if (distance[s] == NONE) {
        distance[s] = further;
        nearestFirst[reached++] = s;
      }
      canDescend[s] |= down;
      canClimb[s] |= !down;
      links[graph.base[s] + count[s]++] = graph.back[link];
    }
  }

  boolean descends(int s, int t) {
    return position[s] < position[t];
  }

  /** Whether any link of a switch, or NONE, is one of its choices and still open to it. */
  boolean permits(int s, int link) {
    if (link == NONE) {
      return false;
    }
    int t = graph.to[link];
    return distance[t] == distance[s] - 1 && (descends(s, t) ? canDescend[t] : !mustDescend[s]);
  }

  /** Whether one of a switch's choices is still open to it. */
  boolean isOpen(int s, int link) {
    return !mustDescend[s] || descends(s, graph.to[link]);
  }

  /** Whether taking a link would leave the next switch fewer choices. */
  boolean constrains(int s, int link) {
    int t = graph.to[link];
    return canClimb[t] && descends(s, t);
  }

  void take(int s, int link) {
    int t = graph.to[link];
    mustDescend[t] |= descends(s, t);
  }
}
