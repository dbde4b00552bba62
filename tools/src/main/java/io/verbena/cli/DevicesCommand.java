package io.verbena.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.TextTable;
import io.verbena.nic.backend.LibibverbsBackend;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceChoice;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Port;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "devices",
    description =
        "Lists the addresses and the RDMA hardware on which a device can open, and which is the default.")
final class DevicesCommand implements Callable<Integer> {
  /** An address, and the device that opens on it. */
  private record Row(GidEntry entry, DeviceChoice choice) {}

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    List<GidEntry> entries = Device.usableAddresses();
    List<Row> rows = new ArrayList<>();
    for (GidEntry entry : entries) {
      rows.add(new Row(entry, Device.choose(new DeviceOptions().address(entry.address()))));
    }
    LibibverbsBackend.Survey survey = LibibverbsBackend.survey();
    DeviceChoice usual = Device.choose(new DeviceOptions());
    json.print(
        generator -> {
          writeJson(generator, rows);
          writeHardware(generator, survey.ports());
          generator.writeObjectFieldStart("default");
          writeChoice(generator, usual);
          generator.writeEndObject();
        },
        out -> {
          printTable(out, rows);
          printHardware(out, survey.ports());
          out.printf(
              "%nDefault: %s. %s%n",
              TextTable.printable(usual.name()), TextTable.printable(usual.reason()));
          out.flush();
        });
    return ExitCode.OK;
  }

  private static void writeChoice(JsonGenerator json, DeviceChoice choice) throws IOException {
    json.writeStringField("device", choice.name());
    json.writeStringField("reason", choice.reason());
  }

  private static void writeHardware(JsonGenerator json, List<LibibverbsBackend.Found> ports)
      throws IOException {
    json.writeArrayFieldStart("hardware");
    for (LibibverbsBackend.Found found : ports) {
      json.writeStartObject();
      json.writeStringField("device", found.name());
      json.writeStringField("link_layer", lower(found.port().linkLayer()));
      json.writeStringField("state", lower(found.port().state()));
      json.writeNumberField("active_mtu", found.port().activeMtu().bytes());
      json.writeArrayFieldStart("addresses");
      for (InetAddress address : found.addresses()) {
        json.writeString(address.getHostAddress());
      }
      json.writeEndArray();
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void printHardware(PrintWriter out, List<LibibverbsBackend.Found> ports) {
    if (!ports.isEmpty()) {
      List<List<String>> rows = new ArrayList<>();
      rows.add(List.of("HARDWARE", "LINK", "STATE", "ACTIVE MTU", "MODEL"));
      for (LibibverbsBackend.Found found : ports) {
        Port port = found.port();
        rows.add(
            List.of(
                found.name(),
                lower(port.linkLayer()),
                lower(port.state()),
                port.activeMtu().toString(),
                found.model()));
      }
      out.println();
      TextTable.print(out, rows);
    }
  }

  private static String lower(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  private static void writeJson(JsonGenerator json, List<Row> rows) throws IOException {
    json.writeArrayFieldStart("devices");
    for (Row row : rows) {
      GidEntry entry = row.entry();
      json.writeStartObject();
      json.writeStringField("interface", entry.interfaceName());
      json.writeStringField("address", entry.address().getHostAddress());
      json.writeStringField("gid", entry.gid().toString());
      json.writeNumberField("interface_mtu", entry.interfaceMtu());
      json.writeNumberField("active_mtu", entry.activeMtu().bytes());
      writeChoice(json, row.choice());
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void printTable(PrintWriter out, List<Row> addresses) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("INTERFACE", "ADDRESS", "GID", "INTERFACE MTU", "ACTIVE MTU", "DEVICE"));
    for (Row row : addresses) {
      GidEntry entry = row.entry();
      rows.add(
          List.of(
              entry.interfaceName(),
              entry.address().getHostAddress(),
              entry.gid().toString(),
              Integer.toString(entry.interfaceMtu()),
              entry.activeMtu().toString(),
              row.choice().name()));
    }
    TextTable.print(out, rows);
  }
}
