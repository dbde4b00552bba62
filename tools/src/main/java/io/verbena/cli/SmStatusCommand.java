package io.verbena.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.cli.option.JsonOption;
import io.verbena.sm.election.SmDescription;
import io.verbena.sm.sa.SubnetAdministrator.Counts;
import io.verbena.sm.status.RecentEvents;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.status.StatusSockets;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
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
    Path cache = SmCommand.cacheDirectory();
    List<SmStatus> all = StatusSockets.ask(cache, TIMEOUT);
    if (all.isEmpty()) {
      throw new IOException(
          "No subnet manager is running with the cache directory %s. Set OSM_CACHE_DIR if it has another."
              .formatted(cache));
    }
    json.print(generator -> writeJson(generator, all), out -> printText(out, all));
    return ExitCode.OK;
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

  static void writeJson(JsonGenerator json, List<SmStatus> all) throws IOException {
    json.writeNumberField("version", JSON_VERSION);
    json.writeArrayFieldStart("managers");
    for (SmStatus status : all) {
      json.writeStartObject();
      writeManager(json, status.self());
      json.writeStringField("since", status.since().toString());
      json.writeArrayFieldStart("others");
      for (SmDescription other : status.others()) {
        json.writeStartObject();
        writeManager(json, other);
        json.writeEndObject();
      }
      json.writeEndArray();
      SmStatus.Topology topology = status.topology();
      if (topology == null) {
        json.writeNullField("topology");
      } else {
        writeTopology(json, topology);
      }
      writeSa(json, status.sa(), status.shed());
      json.writeNumberField("stray_smps", status.straySmps());
      writeChanges(json, status.changes());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void writeManager(JsonGenerator json, SmDescription manager) throws IOException {
    json.writeStringField("guid", guid(manager));
    json.writeNumberField("priority", manager.priority());
    json.writeStringField("state", manager.state().name());
  }

  private static void writeTopology(JsonGenerator json, SmStatus.Topology topology)
      throws IOException {
    json.writeObjectFieldStart("topology");
    json.writeNumberField("switches", topology.switches());
    json.writeNumberField("adapters", topology.adapters());
    json.writeNumberField("routers", topology.routers());
    json.writeObjectFieldStart("active_links");
    for (var kind : topology.activeLinks().entrySet()) {
      json.writeNumberField(kind.getKey(), kind.getValue());
    }
    json.writeEndObject();
    json.writeNumberField("inactive_links", topology.inactiveLinks());
    json.writeNumberField("lids", topology.lids());
    json.writeNumberField("sm_lid", topology.lid());
    json.writeStringField("routing_engine", topology.routingEngine());
    json.writeEndObject();
  }

  private static void writeSa(JsonGenerator json, Counts sa, long shed) throws IOException {
    json.writeObjectFieldStart("sa");
    json.writeNumberField("groups", sa.groups());
    json.writeNumberField("services", sa.services());
    json.writeNumberField("subscriptions", sa.subscriptions());
    json.writeNumberField("answered", sa.answered());
    json.writeNumberField("refused", sa.refused());
    json.writeNumberField("dropped", sa.dropped());
    json.writeNumberField("shed", shed);
    json.writeNumberField("reports_delivered", sa.reportsDelivered());
    json.writeNumberField("reports_lost", sa.reportsLost());
    json.writeEndObject();
  }

  private static void writeChanges(JsonGenerator json, List<RecentEvents.Entry> changes)
      throws IOException {
    json.writeArrayFieldStart("changes");
    for (RecentEvents.Entry entry : changes) {
      json.writeStartObject();
      json.writeStringField("time", entry.time().toString());
      json.writeBooleanField("warning", entry.warning());
      json.writeStringField("message", entry.message());
      json.writeEndObject();
    }
    json.writeEndArray();
  }
}
