package io.verbena.cli;

import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.TextTable;
import io.verbena.nic.backend.LibibverbsBackend;
import io.verbena.nic.backend.LibibverbsBackend.Found;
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
    List<Row> rows = new ArrayList<>();
    for (GidEntry entry : Device.usableAddresses()) {
      rows.add(new Row(entry, Device.choose(new DeviceOptions().address(entry.address()))));
    }
    List<Found> ports = LibibverbsBackend.survey().ports();
    DeviceChoice usual = Device.choose(new DeviceOptions());
    json.print(
        new JsonObject()
            .put("devices", rows, DevicesCommand::toJson)
            .put("hardware", ports, DevicesCommand::toJson)
            .put(
                "default",
                new JsonObject().put("device", usual.name()).put("reason", usual.reason())),
        out -> {
          printAddresses(out, rows);
          printHardware(out, ports);
          out.printf(
              "%nDefault: %s. %s%n",
              TextTable.printable(usual.name()), TextTable.printable(usual.reason()));
        });
    return ExitCode.OK;
  }

  private static JsonObject toJson(Row row) {
    return new JsonObject()
        .put("interface", row.entry.interfaceName())
        .put("address", row.entry.address().getHostAddress())
        .put("gid", row.entry.gid().toString())
        .put("interface_mtu", row.entry.interfaceMtu())
        .put("active_mtu", row.entry.activeMtu().bytes())
        .put("device", row.choice.name())
        .put("reason", row.choice.reason());
  }

  private static JsonObject toJson(Found found) {
    return new JsonObject()
        .put("device", found.name())
        .put("link_layer", found.port().linkLayer())
        .put("state", found.port().state())
        .put("active_mtu", found.port().activeMtu().bytes())
        .put("addresses", found.addresses().stream().map(InetAddress::getHostAddress).toList());
  }

  private static void printAddresses(PrintWriter out, List<Row> rows) {
    TextTable table =
        new TextTable().row("INTERFACE", "ADDRESS", "GID", "INTERFACE MTU", "ACTIVE MTU", "DEVICE");
    for (Row row : rows) {
      GidEntry entry = row.entry;
      table.row(
          entry.interfaceName(),
          entry.address().getHostAddress(),
          entry.gid(),
          entry.interfaceMtu(),
          entry.activeMtu(),
          row.choice.name());
    }
    table.print(out);
  }

  private static void printHardware(PrintWriter out, List<Found> ports) {
    if (!ports.isEmpty()) {
      TextTable table = new TextTable().row("HARDWARE", "LINK", "STATE", "ACTIVE MTU", "MODEL");
      for (Found found : ports) {
        Port port = found.port();
        table.row(
            found.name(),
            lower(port.linkLayer()),
            lower(port.state()),
            port.activeMtu(),
            found.model());
      }
      out.println();
      table.print(out);
    }
  }

  private static String lower(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
