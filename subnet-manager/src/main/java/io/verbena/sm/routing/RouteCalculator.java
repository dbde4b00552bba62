package io.verbena.sm.routing;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.routing.CheckedRouting.Baseline;
import io.verbena.sm.routing.ForwardingTableBuilder.Destination;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntBinaryOperator;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Computes a subnet's forwarding tables: picks an engine, routes or repairs, and checks the result.
 */
public final class RouteCalculator {
  /** How much worse than a routing from scratch a grown subnet may be before all routes move. */
  static final double TOLERATED_IMBALANCE = 1.25;

  /** How many times more hosts make the shape of a subnet worth another look. */
  private static final double NOTABLE_GROWTH = 1.25;

  private static final int NAMED_AT_MOST = 8;

  private final SwitchGraph graph;
  private final RoutingOptions options;
  private final List<String> notes = new ArrayList<>();

  private RouteCalculator(Topology topology, RoutingOptions options) {
    graph = new SwitchGraph(topology);
    this.options = options;
  }

  /**
   * Routes every LID of a topology. The result has no credit loop unless the options allow one.
   *
   * @param previous the routing to change as little as possible; null, or one made with other
   *     options, to start from scratch
   */
  public static CheckedRouting route(
      Topology topology, RoutingOptions options, @Nullable CheckedRouting previous) {
    RouteCalculator calculator = new RouteCalculator(topology, options);
    CheckedRouting routing =
        previous != null && previous.options().equals(options)
            ? calculator.after(previous)
            : calculator.fromScratch();
    RoutingCheckResult verdict = routing.verdict();
    if (!verdict.creditLoop().isEmpty()) {
      if (routing.engine() != RoutingEngine.MINHOP) {
        throw new IllegalStateException(calculator.describeLoop(routing));
      }
      calculator.notes.add(calculator.describeLoop(routing) + ". It is allowed, and can deadlock");
    }
    if (verdict.unreachable() > 0) {
      calculator.notes.add(
          "the subnet is in pieces: "
              + verdict.unreachable()
              + " pairs of a port and a LID have no path");
    }
    return routing.with(calculator.notes, routing.beforeLoss());
  }

  /**
   * Routes a topology whose switches hold another master's tables, and changes those only where
   * they are not sound.
   *
   * @param tables gives the port by which a node forwards a LID
   * @param isNew whether a port's link has come up since the tables were set
   */
  public static AdoptedRouting adopt(
      Topology topology, RoutingOptions options, IntBinaryOperator tables, IntPredicate isNew) {
    return new RouteAdoption(route(topology, options, null), tables, isNew).adopt();
  }

  /**
   * Whether tables that served one topology serve another: no cable between switches or LID is new
   * or moved.
   */
  public static boolean keepsPaths(Topology before, Topology after) {
    return new SwitchGraphDiff(new SwitchGraph(before), new SwitchGraph(after)).isReturn();
  }

  private CheckedRouting fromScratch() {
    int[] roots = roots();
    TreeLevels found = new TreeLevels(graph);
    int[] level = roots.length > 0 ? TreeLevels.below(graph, roots) : found.bySwitch();
    Optional<String> noTree = roots.length > 0 ? Optional.empty() : found.whyNoFatTree();
    RoutingEngine fallback = noTree.isEmpty() ? RoutingEngine.FTREE : RoutingEngine.TURNS;
    List<String> refusals = new ArrayList<>();
    CheckedRouting routing = null;
    for (int i = 0; routing == null && i < options.engines().size(); i++) {
      String name = options.engines().get(i);
      RoutingEngine engine = RoutingEngine.named(name).orElse(null);
      if (engine == null) {
        refusals.add("routing engine " + name + " is not supported");
      } else if (engine == RoutingEngine.FTREE && noTree.isPresent()) {
        refusals.add("ftree needs a fat tree or a root GUID file, and here " + noTree.get());
      } else {
        routing = routeAll(engine, rank(engine, level, noTree.isEmpty()));
        if (!routing.isAcceptable()) {
          refusals.add(describeLoop(routing));
          fallback = RoutingEngine.TURNS;
          routing = null;
        }
      }
    }
    if (routing == null) {
      routing = routeAll(fallback, rank(fallback, level, noTree.isEmpty()));
    }
    for (String refusal : refusals) {
      notes.add(refusal + "; using " + routing.engine().label());
    }
    return routing;
  }

  private SwitchRanking rank(RoutingEngine engine, int[] level, boolean isTree) {
    if (engine == RoutingEngine.TURNS) {
      return TurnProhibition.rank(graph, level);
    }
    return isTree
        ? SwitchRanking.ofTree(graph, level)
        : SwitchRanking.bySearch(
            graph, graph.distances(TurnProhibition.mostCentralFirst(graph)[0]));
  }

  private CheckedRouting routeAll(RoutingEngine engine, SwitchRanking ranking) {
    ForwardingTableBuilder tables = new ForwardingTableBuilder(graph, engine, ranking);
    List<Destination> destinations = Destination.allOf(graph);
    destinations.forEach(tables::route);
    new LoadBalancer(tables).balance(destinations);
    return CheckedRouting.check(graph, options, engine, ranking, tables.columns, null);
  }

  private CheckedRouting after(CheckedRouting previous) {
    SwitchGraphDiff diff = new SwitchGraphDiff(previous.graph(), graph);
    boolean gained = diff.gainedLinks().length > 0;
    CheckedRouting beforeLoss = previous.beforeLoss();
    if (gained && beforeLoss != null && new SwitchGraphDiff(beforeLoss.graph(), graph).isReturn()) {
      return after(beforeLoss);
    }
    if (gained || graph.hostCount > NOTABLE_GROWTH * previous.baseline().hosts()) {
      return afterGrowth(previous, diff);
    }
    SwitchRanking ranking = previous.ranking().carriedTo(graph, diff.before);
    CheckedRouting repaired = repair(previous, diff, ranking, null, previous.baseline());
    if (!repaired.isAcceptable()) {
      return fromScratch();
    }
    boolean moreHosts = graph.hostCount > previous.graph().hostCount;
    if (moreHosts && hasDrifted(repaired)) {
      return afterGrowth(previous, diff);
    }
    boolean lost = diff.lostLinks().length > 0;
    return repaired.with(List.of(), lost ? previous.with(List.of(), null) : beforeLoss);
  }

  /** Whether the busiest link has grown much faster than the number of hosts. */
  private boolean hasDrifted(CheckedRouting routing) {
    Baseline then = routing.baseline();
    return routing.peakLoad() * then.hosts()
        > TOLERATED_IMBALANCE * then.peakLoad() * graph.hostCount;
  }

  private CheckedRouting afterGrowth(CheckedRouting previous, SwitchGraphDiff diff) {
    CheckedRouting ideal = fromScratch();
    if (ideal.engine() != previous.engine()) {
      return ideal;
    }
    // A tree's ranking hardly changes with a cable. Any other may change altogether.
    CheckedRouting guide =
        ideal.ranking().level() != null || previous.ranking().level() != null
            ? ideal
            : routeAll(ideal.engine(), previous.ranking().carriedTo(graph, diff.before));
    CheckedRouting repaired = repair(previous, diff, guide.ranking(), guide, ideal.baseline());
    long most = repaired.verdict().maxLoad();
    long best = ideal.verdict().maxLoad();
    if (repaired.peakLoad() > TOLERATED_IMBALANCE * ideal.peakLoad()) {
      notes.add("all routes were made anew: the busiest link has " + best + " routes, not " + most);
      return ideal;
    }
    return repaired.isAcceptable() ? repaired : ideal;
  }

  private CheckedRouting repair(
      CheckedRouting previous,
      SwitchGraphDiff diff,
      SwitchRanking ranking,
      @Nullable CheckedRouting guide,
      Baseline baseline) {
    byte[] @Nullable [] columns = new RouteRepair(previous, graph, diff, ranking, guide).columns();
    return CheckedRouting.check(graph, options, previous.engine(), ranking, columns, baseline);
  }

  /** The switches that the root GUIDs name, themselves or by an adapter cabled to them. */
  private int[] roots() {
    Topology topology = graph.topology;
    Set<Long> missing = new TreeSet<>(options.roots());
    BitSet roots = new BitSet();
    for (int port = 0; port < topology.portLimit() && !options.roots().isEmpty(); port++) {
      long guid = topology.guid(topology.node(port));
      int exit = options.roots().contains(guid) ? graph.exit(port) : NONE;
      if (exit != NONE && graph.from(exit) != NONE) {
        roots.set(graph.from(exit));
        missing.remove(guid);
      }
    }
    if (!missing.isEmpty()) {
      notes.add(
          "root GUIDs that are not in the subnet: "
              + some(missing.stream().map(PrintableText::guid).toList()));
    }
    return roots.stream().toArray();
  }

  private String describeLoop(CheckedRouting routing) {
    return routing.engine().label()
        + " makes a credit loop through "
        + some(routing.verdict().creditLoop().stream().map(graph.topology::portName).toList());
  }

  private static String some(List<String> names) {
    return names.stream().limit(NAMED_AT_MOST).collect(Collectors.joining(", "))
        + (names.size() > NAMED_AT_MOST ? " and " + (names.size() - NAMED_AT_MOST) + " more" : "");
  }
}
