package io.verbena.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.verbs.Device;
import io.verbena.verbs.GidEntry;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "devices",
    description = "Lists the addresses on which a device can open, with their GIDs and MTUs.")
final class DevicesCommand implements Callable<Integer> {
  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    List<GidEntry> entries = Device.usableAddresses();
    json.print(generator -> writeJson(generator, entries), out -> printTable(out, entries));
    return ExitCode.OK;
  }

  private static void writeJson(JsonGenerator json, List<GidEntry> entries) throws IOException {
    json.writeArrayFieldStart("devices");
    for (GidEntry entry : entries) {
      json.writeStartObject();
      json.writeStringField("interface", entry.interfaceName());
      json.writeStringField("address", entry.address().getHostAddress());
      json.writeStringField("gid", entry.gid().toString());
      json.writeNumberField("interface_mtu", entry.interfaceMtu());
      json.writeNumberField("active_mtu", entry.activeMtu().bytes());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void printTable(PrintWriter out, List<GidEntry> entries) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("INTERFACE", "ADDRESS", "GID", "INTERFACE MTU", "ACTIVE MTU"));
    for (GidEntry entry : entries) {
      rows.add(
          List.of(
              entry.interfaceName(),
              entry.address().getHostAddress(),
              entry.gid().toString(),
              Integer.toString(entry.interfaceMtu()),
              entry.activeMtu().toString()));
    }
    Table.print(out, rows);
  }
}
