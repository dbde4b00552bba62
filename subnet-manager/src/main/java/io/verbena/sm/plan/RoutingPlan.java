package io.verbena.sm.plan;

import static io.verbena.sm.topology.Topology.NONE;

import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.DrainSelection;
import io.verbena.sm.routing.RouteCalculator;
import io.verbena.sm.routing.RoutingOptions;
import io.verbena.sm.subnet.LinkRate;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The routes that the subnet manager would give a topology, and what it would do on a failure. */
public final class RoutingPlan {
  private final CheckedRouting whole;
  private final SimulatedOutage outage;
  private final CheckedRouting repaired;
  private final List<LinkCondition> conditions;

  /**
   * @param without the nodes and cables that fail together, as {@code NODE} or {@code NODE:PORT}
   * @throws IllegalArgumentException if one of those is not there, or the LIDs do not suffice
   */
  public RoutingPlan(Topology cabling, RoutingOptions options, int lmc, List<String> without) {
    this(
        RouteCalculator.route(
            DrainSelection.apply(withLids(cabling, lmc), List.of(), List.of()), options, null),
        without);
  }

  private RoutingPlan(CheckedRouting whole, List<String> without) {
    this(whole, belowRate(whole.topology()), without);
  }

  /** The plan of a routing that is in use, on a subnet whose links are in these conditions. */
  public RoutingPlan(CheckedRouting whole, List<LinkCondition> conditions, List<String> without) {
    this.whole = whole;
    this.conditions = conditions;
    outage = new SimulatedOutage(whole.topology(), without);
    repaired =
        outage.isEmpty() ? whole : RouteCalculator.route(outage.remains(), whole.options(), whole);
  }

  /** The cables between switches that a file shows to be slower or narrower than the others. */
  private static List<LinkCondition> belowRate(Topology topology) {
    int[] cables =
        IntStream.range(0, topology.portLimit())
            .filter(
                port ->
                    topology.joinsSwitches(port)
                        && port < topology.peer(port)
                        && topology.rate(port).megabits() > 0)
            .toArray();
    LinkRate usual = LinkRate.usual(IntStream.of(cables).mapToObj(topology::rate));
    List<LinkCondition> conditions = new ArrayList<>();
    for (int port : cables) {
      boolean drained = topology.isDrained(port);
      LinkRate expected = drained ? DrainSelection.fastestBeside(topology, port) : usual;
      List<LinkFault> faults = LinkFault.ofRate(topology.rate(port), expected);
      int peer = topology.peer(port);
      if (!faults.isEmpty()) {
        conditions.add(
            new LinkCondition(
                end(topology, port),
                end(topology, peer),
                topology.portName(port) + " to " + topology.portName(peer),
                faults,
                topology.rate(port) + ", not " + expected,
                false,
                drained ? LinkCondition.Use.DRAINED : LinkCondition.Use.IN_USE));
      }
    }
    return conditions;
  }

  private static CableEnd end(Topology topology, int port) {
    return new CableEnd(topology.guid(topology.node(port)), topology.number(port));
  }

  /** Gives hosts their aligned ranges first, and then each switch one LID. */
  private static Topology withLids(Topology cabling, int lmc) {
    List<Integer> adapters = new ArrayList<>();
    List<Integer> switches = new ArrayList<>();
    for (int port = 0; port < cabling.portLimit(); port++) {
      boolean isSwitch = cabling.isSwitch(cabling.node(port));
      if (isSwitch ? cabling.number(port) == 0 : leadsToSwitch(cabling, port)) {
        (isSwitch ? switches : adapters).add(port);
      }
    }
    long needed = ((long) adapters.size() << lmc) + switches.size();
    int next = 1 << lmc;
    if (needed > Topology.MAX_UNICAST_LID + 1 - next) {
      throw new IllegalArgumentException(
          "With LMC %d this subnet needs %d LIDs, and there are %d."
              .formatted(lmc, needed, Topology.MAX_UNICAST_LID + 1 - next));
    }
    Topology.Builder builder = cabling.toBuilder();
    for (int port : adapters) {
      builder.lid(cabling.node(port), cabling.number(port), next, lmc);
      next += 1 << lmc;
    }
    for (int port : switches) {
      builder.lid(cabling.node(port), 0, next++, 0);
    }
    return builder.build();
  }

  static boolean leadsToSwitch(Topology topology, int port) {
    return topology.peer(port) != NONE && topology.isSwitch(topology.node(topology.peer(port)));
  }

  /** Whether every path exists and there is no credit loop, before the failure and after. */
  public boolean isSound() {
    return isSound(whole) && isSound(repaired);
  }

  private static boolean isSound(CheckedRouting routing) {
    return routing.verdict().unreachable() == 0 && routing.verdict().creditLoop().isEmpty();
  }

  /** Lines for a terminal. */
  public List<String> report() {
    PlanReport report = new PlanReport();
    report.describe(whole);
    report.describe(conditions);
    if (!outage.isEmpty()) {
      report.describe(outage, repaired, repaired.changesSince(whole));
    }
    return report.lines();
  }

  /** Draws the switches and the load on their cables, after the failure if there is one. */
  public String svg() {
    return new PlanSvg(whole, outage, repaired, conditions).toString();
  }
}
