package io.verbena.cli;

import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.election.SmState;
import io.verbena.sm.performance.CounterTotals;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.performance.LinkFault;
import io.verbena.sm.sa.SubnetAdministrator.Counts;
import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.status.StatusSockets;
import io.verbena.sm.text.PrintableText;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "status",
    description = {
      "Shows the state, the topology and the last changes of each subnet manager that runs here.",
      "It looks in OSM_CACHE_DIR, or else in /var/cache/opensm."
    })
final class SmStatusCommand implements Callable<Integer> {
  private static final int JSON_VERSION = 1;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    List<SmStatus> all = running(SmCommand.cacheDirectory());
    json.print(toJson(all), out -> printText(out, all));
    return ExitCode.OK;
  }

  /** The status of each subnet manager that runs with this cache directory: at least one. */
  static List<SmStatus> running(Path cache) throws IOException {
    List<SmStatus> all = StatusSockets.ask(cache, TIMEOUT);
    if (all.isEmpty()) {
      throw new IOException(
          "No subnet manager is running with the cache directory %s. Set OSM_CACHE_DIR if it has another."
              .formatted(cache));
    }
    return all;
  }

  private static String guid(SmDescription manager) {
    return "0x%016x".formatted(manager.guid());
  }

  static void printText(PrintWriter out, List<SmStatus> all) {
    for (int i = 0; i < all.size(); i++) {
      out.print(i == 0 ? "" : System.lineSeparator());
      printText(out, all.get(i));
    }
    out.flush();
  }

  private static void printText(PrintWriter out, SmStatus status) {
    SmDescription self = status.self();
    out.printf("Port       %s, priority %d%n", guid(self), self.priority());
    out.printf(
        "State      %s since %s%n", self.state(), status.since().truncatedTo(ChronoUnit.SECONDS));
    for (SmDescription other : status.others()) {
      out.printf("Other SM   %s, priority %d, %s%n", guid(other), other.priority(), other.state());
    }
    SmStatus.Topology topology = status.topology();
    if (topology != null) {
      out.printf(
          "Nodes      switches %d, adapters %d, routers %d%n",
          topology.switches(), topology.adapters(), topology.routers());
      topology
          .activeLinks()
          .forEach((kind, count) -> out.printf("Links      %d active at %s%n", count, kind));
      if (topology.inactiveLinks() > 0) {
        out.printf("Links      %d not active%n", topology.inactiveLinks());
      }
      out.printf("LIDs       %d in use, ours is %d%n", topology.lids(), topology.lid());
      out.printf("Routing    %s%n", topology.routingEngine());
      Counts sa = status.sa();
      out.printf(
          "SA         groups %d, services %d, subscriptions %d%n",
          sa.groups(), sa.services(), sa.subscriptions());
      out.printf(
          "Requests   answered %d, refused %d, dropped %d, shed %d%n",
          sa.answered(), sa.refused(), sa.dropped(), status.shed());
      out.printf("Reports    delivered %d, lost %d%n", sa.reportsDelivered(), sa.reportsLost());
      printText(out, status.health());
    } else if (status.self().state() == SmState.STANDBY) {
      out.printf("Copied     multicast members %d%n", status.sa().copiedMembers());
    }
    if (status.straySmps() > 0) {
      out.printf(
          "SMPs       dropped %d that were late, repeated or unasked for%n", status.straySmps());
    }
    out.println("Last changes");
    for (RecentEvents.Entry entry : status.changes()) {
      out.printf(
          "  %s %s%s%n",
          entry.time().truncatedTo(ChronoUnit.SECONDS),
          entry.warning() ? "warning: " : "",
          entry.message());
    }
  }

  private static void printText(PrintWriter out, SmStatus.Health health) {
    CounterTotals counters = health.counters();
    if (counters.sweeps() > 0) {
      out.printf(
          "Counters   ports %d, sweeps %d, bytes sent %d, packets sent %d%n",
          counters.ports(), counters.sweeps(), counters.xmitBytes(), counters.xmitPackets());
      String errors =
          counters.errors().entrySet().stream()
              .filter(count -> count.getValue() > 0)
              .map(count -> count.getKey().label() + " " + count.getValue())
              .collect(Collectors.joining(", "));
      out.printf("Errors     %s%n", errors.isEmpty() ? "none" : errors);
    }
    for (LinkCondition link : health.links()) {
      out.printf("%-10s %s%n", link.faults().isEmpty() ? "Drained" : "Bad link", link);
    }
  }

  static JsonObject toJson(List<SmStatus> all) {
    return new JsonObject()
        .put("version", JSON_VERSION)
        .put("managers", all, SmStatusCommand::toJson);
  }

  private static JsonObject toJson(SmStatus status) {
    return toJson(status.self())
        .put("since", status.since().toString())
        .put("others", status.others(), SmStatusCommand::toJson)
        .put("topology", status.topology() == null ? null : toJson(status.topology()))
        .put("sa", toJson(status.sa(), status.shed()))
        .put("stray_smps", status.straySmps())
        .put("counters", toJson(status.health().counters()))
        .put("links", status.health().links(), SmStatusCommand::toJson)
        .put("changes", status.changes(), SmStatusCommand::toJson);
  }

  static JsonObject toJson(SmDescription manager) {
    return new JsonObject()
        .put("guid", guid(manager))
        .put("priority", manager.priority())
        .put("state", manager.state().name());
  }

  private static JsonObject toJson(SmStatus.Topology topology) {
    return new JsonObject()
        .put("switches", topology.switches())
        .put("adapters", topology.adapters())
        .put("routers", topology.routers())
        .put("active_links", topology.activeLinks())
        .put("inactive_links", topology.inactiveLinks())
        .put("lids", topology.lids())
        .put("sm_lid", topology.lid())
        .put("routing_engine", topology.routingEngine());
  }

  private static JsonObject toJson(Counts sa, long shed) {
    return new JsonObject()
        .put("groups", sa.groups())
        .put("services", sa.services())
        .put("subscriptions", sa.subscriptions())
        .put("answered", sa.answered())
        .put("refused", sa.refused())
        .put("dropped", sa.dropped())
        .put("shed", shed)
        .put("reports_delivered", sa.reportsDelivered())
        .put("reports_lost", sa.reportsLost())
        .put("copied_members", sa.copiedMembers());
  }

  private static JsonObject toJson(CounterTotals counters) {
    JsonObject errors = new JsonObject();
    counters.errors().forEach((counter, count) -> errors.put(counter.label(), count));
    return new JsonObject()
        .put("sweeps", counters.sweeps())
        .put("ports", counters.ports())
        .put("xmit_bytes", counters.xmitBytes())
        .put("xmit_packets", counters.xmitPackets())
        .put("errors", errors);
  }

  private static JsonObject toJson(LinkCondition link) {
    return new JsonObject()
        .put("name", link.name())
        .put(
            "ends",
            Stream.of(link.from(), link.to()).filter(Objects::nonNull).toList(),
            end ->
                new JsonObject()
                    .put("guid", PrintableText.guid(end.guid()))
                    .put("port", end.port()))
        .put("faults", link.faults().stream().map(LinkFault::label).toList())
        .put("detail", link.detail())
        .put("drained_by_hand", link.byHand())
        .put("use", link.use().label());
  }

  private static JsonObject toJson(RecentEvents.Entry entry) {
    return new JsonObject()
        .put("time", entry.time().toString())
        .put("warning", entry.warning())
        .put("message", entry.message());
  }
}
