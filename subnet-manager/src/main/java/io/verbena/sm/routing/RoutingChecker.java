package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.topology.Topology;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Judges tables by following every entry: does each switch reach each LID, and can the links wait
 * for each other in a circle? All routes are taken to share one virtual lane.
 */
final class RoutingChecker {
  private static final int MAX_THREADS = 4;
  private static final int ENTRIES_WORTH_A_THREAD = 500_000;

  private final SwitchGraph graph;
  private final RouteTracer tracer;
  private final ChannelDependencyGraph dependencies;
  private final int[] remaining;
  private final int[][] loads;
  private final long[] hops;
  private long unreachable;

  private RoutingChecker(SwitchGraph graph) {
    this.graph = graph;
    tracer = new RouteTracer(graph);
    dependencies = new ChannelDependencyGraph(graph);
    remaining = new int[graph.size];
    loads = new int[graph.offsets][graph.to.length];
    hops = new long[graph.size + 2];
  }

  /**
   * @param multicastTree by switch, its link up a tree that multicast will use; null if multicast
   *     keeps to the same ranking as these routes
   */
  static RoutingCheckResult check(
      SwitchGraph graph, byte[] @Nullable [] columns, int @Nullable [] multicastTree) {
    long entries = (long) graph.size * columns.length;
    int threads = Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors());
    int shares = Math.clamp(entries / ENTRIES_WORTH_A_THREAD, 1, threads);
    RoutingChecker checker =
        IntStream.range(0, shares)
            .parallel()
            .mapToObj(share -> new RoutingChecker(graph).checkEvery(shares, share, columns))
            .reduce(RoutingChecker::merge)
            .orElseThrow();
    if (multicastTree != null) {
      checker.dependencies.addTree(multicastTree);
    }
    return checker.verdict();
  }

  private RoutingChecker checkEvery(int step, int first, byte[] @Nullable [] columns) {
    for (int lid = first; lid < columns.length; lid += step) {
      if (graph.topology.portWithLid(lid) != NONE) {
        checkLid(lid, columns[lid]);
      }
    }
    return this;
  }

  private RoutingChecker merge(RoutingChecker other) {
    unreachable += other.unreachable;
    dependencies.addAll(other.dependencies);
    Arrays.setAll(hops, count -> hops[count] + other.hops[count]);
    for (int offset = 0; offset < loads.length; offset++) {
      for (int link = 0; link < graph.to.length; link++) {
        loads[offset][link] += other.loads[offset][link];
      }
    }
    return this;
  }

  private void checkLid(int lid, byte @Nullable [] column) {
    Topology topology = graph.topology;
    int port = topology.portWithLid(lid);
    int home = graph.home(lid);
    if (column == null || home == NONE) {
      unreachable += Arrays.stream(graph.endPorts).mapToInt(ports -> ports.length).sum();
      return;
    }
    tracer.follow(column);
    boolean delivered = (column[home] & 0xff) == topology.number(graph.exit(port));
    measure(column, delivered ? home : NONE);
    tally(graph.isHost(port), loads[lid - topology.lid(port)]);
    if (graph.isHost(port) && delivered) {
      hops[2]--; // The host itself was counted among its switch's senders.
    }
  }

  /** Finds how many links each switch is from the home, or NONE, and notes each turn. */
  private void measure(byte[] column, int home) {
    Arrays.fill(remaining, NONE);
    for (int i = tracer.ordered - 1; i >= 0; i--) {
      int s = tracer.order[i];
      int t = tracer.next[s];
      if (s == home) {
        remaining[s] = 0;
      } else if (t != NONE && remaining[t] != NONE) {
        remaining[s] = remaining[t] + 1;
      }
      if (t != NONE && tracer.next[t] != NONE) {
        dependencies.add(tracer.link[s], column[t] & 0xff);
      }
    }
  }

  private void tally(boolean isHost, int[] load) {
    for (int s = 0; s < graph.size; s++) {
      if (remaining[s] == NONE) {
        unreachable += graph.endPorts[s].length;
      } else if (isHost && tracer.routes[s] != 0) {
        hops[remaining[s] + 2] += graph.hosts[s];
        if (remaining[s] != 0) {
          load[tracer.link[s]] += tracer.routes[s];
        }
      }
    }
  }

  private RoutingCheckResult verdict() {
    int end = hops.length;
    while (end > 0 && hops[end - 1] == 0) {
      end--;
    }
    return new RoutingCheckResult(
        unreachable, dependencies.findCycle(), Arrays.stream(hops, 0, end).boxed().toList(), loads);
  }
}
