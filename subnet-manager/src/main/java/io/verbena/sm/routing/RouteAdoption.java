package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;
import static java.util.Objects.requireNonNull;

import io.verbena.sm.routing.ForwardingTableBuilder.Destination;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Carries on from the tables that another master left. They are kept whole if they are sound.
 * Otherwise each entry stays that lies on a shortest path which our own ranking allows.
 */
final class RouteAdoption {
  private final CheckedRouting ideal;
  private final SwitchGraph graph;
  private final List<Destination> destinations;
  private final byte[] @Nullable [] found;
  private final ChannelDependencyGraph turns;
  private final RouteTracer tracer;
  private final IntPredicate cameUp;

  /** By link: whether any entry names it. */
  private final boolean[] named;

  /**
   * @param ideal a routing from scratch
   * @param tables gives the port by which a node forwards a LID
   * @param cameUp whether a link is new. An older one that no entry names may have been drained.
   */
  RouteAdoption(CheckedRouting ideal, IntBinaryOperator tables, IntPredicate cameUp) {
    this.ideal = ideal;
    this.cameUp = cameUp;
    graph = ideal.graph();
    destinations = Destination.allOf(graph);
    found = new byte[ideal.columns().length][];
    turns = new ChannelDependencyGraph(graph);
    tracer = new RouteTracer(graph);
    named = new boolean[graph.to.length];
    for (Destination to : destinations) {
      byte[] column = new byte[graph.size];
      for (int s = 0; s < graph.size; s++) {
        column[s] = (byte) tables.applyAsInt(graph.node[s], to.lid());
      }
      found[to.lid()] = column;
      noteLinks(column);
    }
  }

  private void noteLinks(byte[] column) {
    for (int s = 0; s < graph.size; s++) {
      int link = graph.link(s, column);
      if (link != NONE) {
        named[link] = true;
        if (graph.link(graph.to[link], column) != NONE) {
          turns.add(link, column[graph.to[link]] & 0xff);
        }
      }
    }
  }

  AdoptedRouting adopt() {
    SwitchRanking ranking =
        ideal.engine() == RoutingEngine.MINHOP
            ? ideal.ranking()
            : ideal.ranking().allowing(graph, turns);
    CheckedRouting asFound = check(ranking == null ? ideal.ranking() : ranking, found);
    RoutingCheckResult verdict = asFound.verdict();
    long routes = verdict.hops().stream().mapToLong(Long::longValue).sum();
    String flaw;
    if (verdict.unreachable() > 0) {
      flaw =
          IntStream.range(0, named.length).anyMatch(graph.topology::isDrained)
              ? "lack some paths or use drained links"
              : "lack some paths";
    } else if (!asFound.isAcceptable()) {
      flaw = "have a credit loop";
    } else if (ranking == null) {
      flaw = "take turns that multicast could deadlock with";
    } else if (IntStream.range(0, named.length).anyMatch(this::isNew)) {
      flaw = "leave new cables unused";
    } else {
      return new AdoptedRouting(withNotes(asFound), routes, 0, null);
    }
    CheckedRouting mended = check(ideal.ranking(), mend());
    double tolerated =
        RouteCalculator.TOLERATED_IMBALANCE * Math.max(asFound.peakLoad(), ideal.peakLoad());
    CheckedRouting chosen =
        mended.isAcceptable() && mended.peakLoad() <= tolerated ? mended : ideal;
    return new AdoptedRouting(withNotes(chosen), routes, moved(chosen), flaw);
  }

  /** A routing that is kept is its own baseline, or the next host to come would undo it. */
  private CheckedRouting check(SwitchRanking ranking, byte[] @Nullable [] columns) {
    return CheckedRouting.check(graph, ideal.options(), ideal.engine(), ranking, columns, null);
  }

  private CheckedRouting withNotes(CheckedRouting routing) {
    List<String> notes = new ArrayList<>(ideal.notes());
    if (routing.peakLoad() > RouteCalculator.TOLERATED_IMBALANCE * ideal.peakLoad()) {
      notes.add(
          String.format(
              Locale.ROOT,
              "the routes that were kept load the busiest link %.1f times as much as new ones would; `verbena sm reroute` makes new ones",
              routing.peakLoad() / ideal.peakLoad()));
    }
    return routing.with(notes, null);
  }

  /** Whether a link that we would use is on a cable that the tables know nothing of. */
  private boolean isNew(int link) {
    return graph.to[link] != NONE
        && cameUp.test(link)
        && !named[link]
        && !named[graph.back[link]]
        && ideal.verdict().load(link) > 0;
  }

  private byte[] @Nullable [] mend() {
    ForwardingTableBuilder tables =
        new ForwardingTableBuilder(graph, ideal.engine(), ideal.ranking());
    for (Destination to : destinations) {
      byte[] like = requireNonNull(found[to.lid()]).clone();
      byte[] best = requireNonNull(ideal.column(to.lid()));
      boolean known = (like[to.home()] & 0xff) == to.exitNumber();
      tracer.follow(best);
      boolean[] crossesNew = tracer.leadTo(s -> tracer.link[s] != NONE && isNew(tracer.link[s]));
      for (int s = 0; s < graph.size; s++) {
        if (!known || crossesNew[s] || graph.link(s, like) == NONE) {
          like[s] = best[s];
        }
      }
      tables.routeLike(to, like);
    }
    // A route that has to move may as well go the best way.
    LoadBalancer balancer = new LoadBalancer(tables);
    for (Destination to : destinations) {
      byte[] old = requireNonNull(found[to.lid()]);
      byte[] column = requireNonNull(tables.columns[to.lid()]);
      if (to.isHost() && !Arrays.equals(old, column)) {
        tracer.follow(column);
        balancer.improve(to, tracer.leadTo(s -> column[s] != old[s]));
      }
    }
    return tables.columns;
  }

  private long moved(CheckedRouting chosen) {
    long moved = 0;
    for (Destination to : destinations) {
      byte[] old = requireNonNull(found[to.lid()]);
      byte[] column = requireNonNull(chosen.column(to.lid()));
      if (to.isHost() && old[to.home()] == column[to.home()]) {
        tracer.follow(old);
        boolean[] delivered = tracer.leadTo(s -> s == to.home());
        boolean[] diverted = tracer.leadTo(s -> old[s] != column[s]);
        for (int s = 0; s < graph.size; s++) {
          moved += delivered[s] && diverted[s] ? graph.hosts[s] : 0;
        }
      }
    }
    return moved;
  }
}
