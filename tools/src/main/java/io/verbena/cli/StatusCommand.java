package io.verbena.cli;

import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.TextTable;
import io.verbena.shim.ActivitySnapshot;
import io.verbena.shim.DaemonClient;
import io.verbena.shim.DaemonStatus;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePairStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(name = "status", description = "Shows the daemon's programs and their queue pairs.")
final class StatusCommand implements Callable<Integer> {
  /** As for an init script. */
  private static final int NOT_RUNNING = 3;

  private static final String IDLE =
      "No daemon is running. One starts when a program under `verbena run` needs it.";

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    Optional<DaemonStatus> status = DaemonClient.status();
    json.print(
        status.map(StatusCommand::toJson).orElse(new JsonObject().put("running", false)),
        out -> status.ifPresentOrElse(daemon -> printText(out, daemon), () -> out.println(IDLE)));
    return status.isPresent() ? ExitCode.OK : NOT_RUNNING;
  }

  private static JsonObject toJson(DaemonStatus.ServedDevice device) {
    return new JsonObject()
        .put("name", device.name())
        .put("interface", device.interfaceName())
        .put("state", device.state().name())
        .put("gids", device.gids());
  }

  private static JsonObject toJson(DaemonStatus status) {
    DaemonStatus.ServedDevice first = status.devices().getFirst();
    return new JsonObject()
        .put("running", true)
        .put("pid", status.pid())
        .put("version", status.version())
        .put("device", first.name())
        .put("interface", first.interfaceName())
        .put("gids", first.gids())
        .put("devices", status.devices(), StatusCommand::toJson)
        .putUnlessEmpty("record", status.observation().recording())
        .putUnlessEmpty("record_failure", status.trouble())
        .putUnlessEmpty("metrics", status.observation().metrics())
        .put("programs", status.activity().owners(), StatusCommand::toJson);
  }

  private static JsonObject toJson(ActivitySnapshot.Owner program) {
    return new JsonObject()
        .put("pid", program.pid())
        .put("name", program.name())
        .put("listeners", program.listeners())
        .put("queue_pairs", program.queuePairs(), StatusCommand::toJson);
  }

  private static JsonObject toJson(QueuePairStatus pair) {
    JsonObject json =
        new JsonObject()
            .put("number", pair.number())
            .put("type", pair.type().name())
            .put("state", pair.state().name());
    if (!pair.peerAddress().isEmpty()) {
      json.put("peer_address", pair.peerAddress()).put("peer_number", pair.peerNumber());
    }
    if (!pair.congestionControl().isEmpty()) {
      json.put("congestion_control", pair.congestionControl())
          .put("congestion_reason", pair.congestionReason())
          .put("selective_repeat", pair.selectiveRepeat());
    }
    return json.putUnlessEmpty("failure", pair.failure());
  }

  private static void printIfAny(PrintWriter out, String prefix, String text) {
    if (!text.isEmpty()) {
      out.println(prefix + TextTable.printable(text));
    }
  }

  private static void printText(PrintWriter out, DaemonStatus status) {
    for (DaemonStatus.ServedDevice device : status.devices()) {
      out.printf(
          "%s on %s%s, served by process %d%n",
          device.name(),
          TextTable.printable(device.interfaceName()),
          device.state() == Port.State.ACTIVE ? "" : " (down)",
          status.pid());
      for (int index = 0; index < device.gids().size(); index++) {
        out.printf("GID %d  %s%n", index, device.gids().get(index));
      }
    }
    printIfAny(out, "Recording into ", status.observation().recording());
    printIfAny(out, "", status.trouble());
    printIfAny(out, "Serving metrics on ", status.observation().metrics());
    out.println();
    TextTable table = new TextTable();
    table.row("PID", "PROGRAM", "QP", "TYPE", "STATE", "PEER", "FAILURE");
    for (ActivitySnapshot.Owner program : status.activity().owners()) {
      String pid = Integer.toString(program.pid());
      if (program.queuePairs().isEmpty() && program.listeners().isEmpty()) {
        table.row(pid, program.name(), "", "", "", "", "");
      }
      for (String listener : program.listeners()) {
        table.row(pid, program.name(), "", "CM", "LISTEN", "on " + listener, "");
      }
      for (QueuePairStatus pair : program.queuePairs()) {
        String number = "0x%06x".formatted(pair.number());
        String peer =
            pair.peerAddress().isEmpty()
                ? ""
                : "0x%06x at %s".formatted(pair.peerNumber(), pair.peerAddress());
        table.row(pid, program.name(), number, pair.type(), pair.state(), peer, pair.failure());
      }
    }
    if (status.activity().owners().isEmpty()) {
      out.println("No programs.");
    } else {
      table.print(out);
      printCongestion(out, status.activity());
    }
  }

  /** One line for all the queue pairs that fare alike. */
  private static void printCongestion(PrintWriter out, ActivitySnapshot activity) {
    activity.owners().stream()
        .flatMap(program -> program.queuePairs().stream())
        .filter(pair -> !pair.congestionControl().isEmpty())
        .collect(
            Collectors.groupingBy(
                pair ->
                    CongestionOptions.describe(
                        pair.selectiveRepeat(), pair.congestionControl(), pair.congestionReason()),
                TreeMap::new,
                Collectors.counting()))
        .forEach((text, count) -> out.printf("%n%d QP: %s%n", count, text));
  }
}
