package io.verbena.sm.plan;

import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.routing.CheckedRouting;
import io.verbena.sm.routing.RoutingCheckResult;
import io.verbena.sm.topology.Topology;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;

/** A plan in words: a heading on the left of each row, and lines beside it. */
final class PlanReport {
  private static final int BUSIEST_SHOWN = 3;
  private static final int HOSTS_SHOWN = 10;

  private final List<String> lines = new ArrayList<>();

  List<String> lines() {
    return lines;
  }

  void describe(SimulatedOutage outage, CheckedRouting repaired, CheckedRouting.Changes changes) {
    lines.add("");
    row("Without", outage.causes());
    List<String> lost = outage.lostHosts();
    List<String> shown = new ArrayList<>(List.of(count(lost.size(), "host", "hosts")));
    lost.stream().limit(HOSTS_SHOWN).forEach(shown::add);
    if (lost.size() > HOSTS_SHOWN) {
      shown.add(format("and %,d more", lost.size() - HOSTS_SHOWN));
    }
    row("Cut off", shown);
    long switches =
        IntStream.of(new TopologySummary(repaired.topology()).switches)
            .filter(node -> !changes.blocks(node).isEmpty())
            .count();
    row(
        "Repair",
        count(changes.entries(), "table entry changes", "table entries change")
            + " in "
            + count(switches, "switch", "switches"));
    describe(repaired);
  }

  void describe(List<LinkCondition> links) {
    row(
        "Bad links",
        links.stream()
            .filter(link -> !link.faults().isEmpty())
            .map(LinkCondition::toString)
            .toList());
    row(
        "Drained links",
        links.stream()
            .filter(link -> link.faults().isEmpty())
            .map(LinkCondition::toString)
            .toList());
  }

  void describe(CheckedRouting routing) {
    Topology topology = routing.topology();
    RoutingCheckResult verdict = routing.verdict();
    TopologySummary summary = new TopologySummary(topology);
    row("Subnet", contents(summary));
    row("Engine", routing.engine().label());
    routing.notes().forEach(note -> row("Note", note));
    row(
        "Paths",
        verdict.unreachable() == 0
            ? "every port reaches every LID"
            : format("MISSING for %,d pairs of a port and a LID", verdict.unreachable()));
    if (verdict.creditLoop().isEmpty()) {
      row("Credit loops", "none");
    } else {
      row("Credit loops", "FOUND: each of these output ports can wait for the next");
      row("", verdict.creditLoop().stream().map(topology::portName).toList());
    }
    row("Hops", hops(verdict.hops()));
    if (verdict.maxLoad() > 0) {
      row("Link load", load(verdict, summary));
      row("Busiest links", busiest(topology, verdict, summary));
    }
  }

  private static String contents(TopologySummary summary) {
    return count(summary.switches.length, "switch, ", "switches, ")
        + count(summary.hostPorts, "host port, ", "host ports, ")
        + (summary.aggregationNodes == 0
            ? ""
            : count(summary.aggregationNodes, "aggregation node, ", "aggregation nodes, "))
        + count(summary.links.length / 2, "cable", "cables")
        + " between switches";
  }

  private static List<String> hops(List<Long> routes) {
    long total = routes.stream().mapToLong(Long::longValue).sum();
    if (total == 0) {
      return List.of("no route from host to host crosses a switch");
    }
    List<String> rows = new ArrayList<>();
    double mean = 0;
    for (int hops = 0; hops < routes.size(); hops++) {
      long count = routes.get(hops);
      mean += (double) hops * count / total;
      if (count > 0) {
        rows.add(format("%2d hops %5.1f%% %,13d routes", hops, 100.0 * count / total, count));
      }
    }
    rows.addFirst(format("mean %.2f, most %d", mean, routes.size() - 1));
    return rows;
  }

  private static String load(RoutingCheckResult verdict, TopologySummary summary) {
    LongSummaryStatistics load =
        IntStream.of(summary.links).mapToLong(verdict::load).summaryStatistics();
    return format(
        "most %,d routes, mean %,.0f, least %,d; a host's own link has %,d",
        load.getMax(), load.getAverage(), load.getMin(), summary.routesPerHost);
  }

  private static List<String> busiest(
      Topology topology, RoutingCheckResult verdict, TopologySummary summary) {
    return IntStream.of(summary.links)
        .boxed()
        .sorted(Comparator.comparingLong(port -> -verdict.load(port)))
        .limit(BUSIEST_SHOWN)
        .map(
            port ->
                format(
                    "%,d  %s -> %s",
                    verdict.load(port),
                    topology.portName(port),
                    topology.portName(topology.peer(port))))
        .toList();
  }

  private void row(String heading, String text) {
    lines.add(format("%-15s%s", heading, text));
  }

  private void row(String heading, List<String> texts) {
    for (int i = 0; i < texts.size(); i++) {
      row(i == 0 ? heading : "", texts.get(i));
    }
  }

  static String count(long count, String one, String many) {
    return format("%,d %s", count, count == 1 ? one : many);
  }

  @SuppressWarnings("AnnotateFormatMethod") // That annotation is Error Prone's, not ours to ship.
  static String format(String format, Object... values) {
    return String.format(Locale.ROOT, format, values);
  }
}
