package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.routing.Tables.Destination;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes new tables from old ones. An entry moves only if it has left the shortest allowed paths, or
 * to bring a new cable into use.
 */
final class Repair {
  private final Routing previous;
  private final Succession succession;
  private final Tables tables;
  private final SwitchGraph graph;
  private final Flows flows;
  private final Balancer balancer;
  private final int[] lost;
  private final boolean[] gained;
  private final boolean[] touchesGained;
  private final boolean keepsTurns;
  private final @Nullable Routing guide;

  /**
   * @param guide a routing from scratch under the same ranking, if cables were gained: the routes
   *     that cross them there will cross them here
   */
  Repair(
      Routing previous,
      SwitchGraph graph,
      Succession succession,
      Ranking ranking,
      @Nullable Routing guide) {
    this.previous = previous;
    this.graph = graph;
    this.succession = succession;
    this.guide = guide;
    tables = new Tables(graph, previous.engine(), ranking);
    flows = new Flows(graph);
    balancer = new Balancer(tables);
    lost = succession.lostLinks();
    gained = new boolean[graph.to.length];
    touchesGained = new boolean[graph.size];
    for (int link : guide == null ? new int[0] : succession.gainedLinks()) {
      gained[link] = true;
      touchesGained[graph.to[link]] = true;
    }
    keepsTurns = guide == null && ranking.agreesWith(previous.ranking, graph, succession.before);
  }

  byte[] @Nullable [] columns() {
    Destination[] destinations = Destination.allOf(graph);
    List<Destination> doubtful = new ArrayList<>();
    for (Destination to : destinations) {
      byte[] old =
          succession.keepsHome(to.lid()) ? succession.carry(previous.column(to.lid())) : null;
      tables.columns[to.lid()] = old;
      if (old == null || !isIntact(to, old)) {
        doubtful.add(to);
      }
    }
    if (doubtful.stream().anyMatch(Destination::isHost)) {
      for (Destination to : destinations) {
        weigh(to, 1);
      }
    }
    doubtful.forEach(this::reroute);
    return tables.columns;
  }

  private boolean isIntact(Destination to, byte[] column) {
    for (int port : lost) {
      int s = graph.from(port);
      if ((column[s] & 0xff) == port - graph.base[s]) {
        return false;
      }
    }
    return keepsTurns && (column[to.home()] & 0xff) == to.exitNumber();
  }

  private void weigh(Destination to, int sign) {
    byte[] column = tables.columns[to.lid()];
    if (column != null && to.isHost()) {
      flows.follow(column);
      flows.addTo(tables.loads[to.offset()], sign);
    }
  }

  private void reroute(Destination to) {
    byte[] old = tables.columns[to.lid()];
    byte[] ideal = guide == null ? null : guide.column(to.lid());
    byte[] like = old == null ? ideal : ideal == null ? old : drawnToNewCables(to, old, ideal);
    if (like == null) {
      tables.route(to);
      return;
    }
    weigh(to, -1);
    byte[] column = tables.routeLike(to, like);
    if (to.isHost() && !Arrays.equals(column, like)) {
      balancer.improve(to, like);
    }
    if (Arrays.equals(column, old)) {
      tables.columns[to.lid()] = old;
    }
  }

  /** The old column, but the ideal one along each path that crosses a gained link. */
  private byte[] drawnToNewCables(Destination to, byte[] old, byte[] ideal) {
    if (touchesGained[to.home()]) {
      return ideal;
    }
    byte[] column = old.clone();
    boolean[] crosses = new boolean[graph.size];
    flows.follow(ideal);
    for (int i = flows.ordered - 1; i >= 0; i--) {
      int s = flows.order[i];
      crosses[s] = flows.link[s] != NONE && (gained[flows.link[s]] || crosses[flows.next[s]]);
      if (crosses[s]) {
        column[s] = ideal[s];
      }
    }
    return column;
  }
}
