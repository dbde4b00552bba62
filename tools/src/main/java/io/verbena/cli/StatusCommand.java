package io.verbena.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.TextTable;
import io.verbena.shim.ActivitySnapshot;
import io.verbena.shim.DaemonClient;
import io.verbena.shim.DaemonStatus;
import io.verbena.verbs.QueuePairStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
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
        generator -> {
          generator.writeBooleanField("running", status.isPresent());
          if (status.isPresent()) {
            writeJson(generator, status.get());
          }
        },
        out -> status.ifPresentOrElse(daemon -> printText(out, daemon), () -> out.println(IDLE)));
    return status.isPresent() ? ExitCode.OK : NOT_RUNNING;
  }

  private static void writeJson(JsonGenerator json, DaemonStatus status) throws IOException {
    json.writeNumberField("pid", status.pid());
    json.writeStringField("version", status.version());
    json.writeStringField("device", status.device());
    json.writeStringField("interface", status.interfaceName());
    json.writeFieldName("gids");
    json.writeArray(status.gids().toArray(String[]::new), 0, status.gids().size());
    writeIfAny(json, "record", status.observation().recording());
    writeIfAny(json, "record_failure", status.trouble());
    writeIfAny(json, "metrics", status.observation().metrics());
    json.writeArrayFieldStart("programs");
    for (ActivitySnapshot.Owner program : status.activity().owners()) {
      json.writeStartObject();
      json.writeNumberField("pid", program.pid());
      json.writeStringField("name", program.name());
      json.writeFieldName("listeners");
      json.writeArray(program.listeners().toArray(String[]::new), 0, program.listeners().size());
      json.writeArrayFieldStart("queue_pairs");
      for (QueuePairStatus pair : program.queuePairs()) {
        writeJson(json, pair);
      }
      json.writeEndArray();
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void writeJson(JsonGenerator json, QueuePairStatus pair) throws IOException {
    json.writeStartObject();
    json.writeNumberField("number", pair.number());
    json.writeStringField("type", pair.type().name());
    json.writeStringField("state", pair.state().name());
    if (!pair.peerAddress().isEmpty()) {
      json.writeStringField("peer_address", pair.peerAddress());
      json.writeNumberField("peer_number", pair.peerNumber());
    }
    if (!pair.congestionControl().isEmpty()) {
      json.writeStringField("congestion_control", pair.congestionControl());
      json.writeStringField("congestion_reason", pair.congestionReason());
      json.writeBooleanField("selective_repeat", pair.selectiveRepeat());
    }
    writeIfAny(json, "failure", pair.failure());
    json.writeEndObject();
  }

  private static void writeIfAny(JsonGenerator json, String name, String text) throws IOException {
    if (!text.isEmpty()) {
      json.writeStringField(name, text);
    }
  }

  private static void printIfAny(PrintWriter out, String prefix, String text) {
    if (!text.isEmpty()) {
      out.println(prefix + TextTable.printable(text));
    }
  }

  private static void printText(PrintWriter out, DaemonStatus status) {
    out.printf(
        "%s on %s, served by process %d%n", status.device(), status.interfaceName(), status.pid());
    for (int index = 0; index < status.gids().size(); index++) {
      out.printf("GID %d  %s%n", index, status.gids().get(index));
    }
    printIfAny(out, "Recording into ", status.observation().recording());
    printIfAny(out, "", status.trouble());
    printIfAny(out, "Serving metrics on ", status.observation().metrics());
    out.println();
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("PID", "PROGRAM", "QP", "TYPE", "STATE", "PEER", "FAILURE"));
    for (ActivitySnapshot.Owner program : status.activity().owners()) {
      String pid = Integer.toString(program.pid());
      if (program.queuePairs().isEmpty() && program.listeners().isEmpty()) {
        rows.add(List.of(pid, program.name(), "", "", "", "", ""));
      }
      for (String listener : program.listeners()) {
        rows.add(List.of(pid, program.name(), "", "CM", "LISTEN", "on " + listener, ""));
      }
      for (QueuePairStatus pair : program.queuePairs()) {
        String peer =
            pair.peerAddress().isEmpty()
                ? ""
                : "0x%06x at %s".formatted(pair.peerNumber(), pair.peerAddress());
        rows.add(
            List.of(
                pid,
                program.name(),
                "0x%06x".formatted(pair.number()),
                pair.type().name(),
                pair.state().name(),
                peer,
                pair.failure()));
      }
    }
    if (status.activity().owners().isEmpty()) {
      out.println("No programs.");
    } else {
      TextTable.print(out, rows);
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
