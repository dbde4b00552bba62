package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import java.util.Arrays;
import java.util.function.IntPredicate;

/** Follows a column as packets would, trusting nothing about how it was made. */
final class RouteTracer {
  /** By switch: the link that it uses, or NONE; and the switch that this leads to. */
  final int[] link;

  final int[] next;

  /** By switch: how many hosts' routes pass through it. */
  final int[] routes;

  /** Each switch comes before the one that it forwards to. Those in a circle are left out. */
  final int[] order;

  int ordered;

  private final SwitchGraph graph;
  private final int[] inDegree;

  RouteTracer(SwitchGraph graph) {
    this.graph = graph;
    link = new int[graph.size];
    next = new int[graph.size];
    routes = new int[graph.size];
    order = new int[graph.size];
    inDegree = new int[graph.size];
  }

  void follow(byte[] column) {
    readLinks(column);
    System.arraycopy(graph.hosts, 0, routes, 0, graph.size);
    int end = 0;
    for (int first = 0; first < graph.size; first++) {
      // Goes on downstream for as long as that frees switches which the scan has passed.
      for (int s = first; s <= first && inDegree[s] == 0; ) {
        order[end++] = s;
        int t = next[s];
        if (t == NONE) {
          break;
        }
        routes[t] += routes[s];
        inDegree[t]--;
        s = t;
      }
    }
    ordered = end;
  }

  private void readLinks(byte[] column) {
    Arrays.fill(inDegree, 0);
    for (int s = 0; s < graph.size; s++) {
      int out = graph.link(s, column);
      link[s] = out;
      next[s] = out == NONE ? NONE : graph.to[out];
      if (out != NONE) {
        inDegree[next[s]]++;
      }
    }
  }

  /** By switch: whether its path, itself included, has a switch that passes the test. */
  boolean[] leadTo(IntPredicate test) {
    boolean[] leads = new boolean[graph.size];
    for (int i = ordered - 1; i >= 0; i--) {
      int s = order[i];
      leads[s] = test.test(s) || (next[s] != NONE && leads[next[s]]);
    }
    return leads;
  }

  /** Takes the routes of the column last followed off the links' loads. */
  void subtractFrom(int[] load) {
    for (int s = 0; s < graph.size; s++) {
      if (routes[s] != 0 && link[s] != NONE) {
        load[link[s]] -= routes[s];
      }
    }
  }
}
