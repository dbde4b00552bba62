package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.routing.ForwardingTableBuilder.Destination;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes new tables from old ones. A route moves only if it has left the shortest allowed paths, or
 * to bring a new cable into use.
 */
final class RouteRepair {
  private final CheckedRouting previous;
  private final SwitchGraphDiff diff;
  private final ForwardingTableBuilder tables;
  private final SwitchGraph graph;
  private final RouteTracer tracer;
  private final LoadBalancer balancer;
  private final boolean[] gained;
  private final boolean[] touchesGained;
  private final @Nullable CheckedRouting guide;

  /** The links that are gone or lead the other way now. A column that uses none is still sound. */
  private final int[] suspect;

  /**
   * @param guide a routing from scratch under the same ranking, if cables were gained: the routes
   *     that cross them there will cross them here
   */
  RouteRepair(
      CheckedRouting previous,
      SwitchGraph graph,
      SwitchGraphDiff diff,
      SwitchRanking ranking,
      @Nullable CheckedRouting guide) {
    this.previous = previous;
    this.graph = graph;
    this.diff = diff;
    this.guide = guide;
    tables = new ForwardingTableBuilder(graph, previous.engine(), ranking);
    tracer = new RouteTracer(graph);
    balancer = new LoadBalancer(tables);
    suspect =
        IntStream.concat(
                IntStream.of(diff.lostLinks()),
                IntStream.of(ranking.reversedSince(previous.ranking(), graph, diff.before)))
            .toArray();
    gained = new boolean[graph.to.length];
    touchesGained = new boolean[graph.size];
    for (int link : guide == null ? new int[0] : diff.gainedLinks()) {
      gained[link] = true;
      touchesGained[graph.to[link]] = true;
    }
  }

  byte[] @Nullable [] columns() {
    List<Destination> toReroute = new ArrayList<>();
    for (Destination to : Destination.allOf(graph)) {
      byte[] old = diff.keepsHome(to.lid()) ? diff.carry(previous.column(to.lid())) : null;
      tables.columns[to.lid()] = old;
      if (old == null
          || !(guide == null ? isIntact(to, old) : Arrays.equals(old, guide.column(to.lid())))) {
        toReroute.add(to);
      }
    }
    // The loads as last checked are near enough to steer by, and cost no walk of every route.
    int[][] loads = previous.verdict().loads();
    for (int offset = 0; offset < Math.min(loads.length, graph.offsets); offset++) {
      diff.carry(loads[offset], tables.loads[offset]);
    }
    toReroute.forEach(this::reroute);
    return tables.columns;
  }

  private boolean isIntact(Destination to, byte[] column) {
    for (int port : suspect) {
      int s = graph.from(port);
      if ((column[s] & 0xff) == port - graph.base[s]) {
        return false;
      }
    }
    return (column[to.home()] & 0xff) == to.exitNumber();
  }

  private void reroute(Destination to) {
    byte[] old = tables.columns[to.lid()];
    byte[] ideal = guide == null ? null : guide.column(to.lid());
    byte[] like = old == null ? ideal : ideal == null ? old : usingNewCables(to, old, ideal);
    if (like == null) {
      tables.route(to);
      return;
    }
    if (old != null && to.isHost()) {
      tracer.follow(old);
      tracer.subtractFrom(tables.loads[to.offset()]);
    }
    byte[] column = tables.routeLike(to, like);
    byte[] former = old == null ? like : old;
    if (to.isHost() && !Arrays.equals(column, former)) {
      balancer.improve(to, diverted(column, former));
    }
    if (Arrays.equals(column, old)) {
      tables.columns[to.lid()] = old;
    }
  }

  /**
   * By switch: whether its path is another than it was. Such routes may as well go the best way.
   */
  private boolean[] diverted(byte[] column, byte[] old) {
    tracer.follow(column);
    return tracer.leadTo(s -> column[s] != old[s]);
  }

  /** The old column, but the ideal one along each path that crosses a gained link. */
  private byte[] usingNewCables(Destination to, byte[] old, byte[] ideal) {
    if (touchesGained[to.home()]) {
      return ideal;
    }
    byte[] column = old.clone();
    for (byte[] paths : List.of(ideal, old)) {
      // An old path crosses such a link if it has only changed its rate.
      tracer.follow(paths);
      boolean[] crosses = tracer.leadTo(s -> tracer.link[s] != NONE && gained[tracer.link[s]]);
      for (int s = 0; s < graph.size; s++) {
        if (crosses[s]) {
          column[s] = ideal[s];
        }
      }
    }
    return column;
  }
}
