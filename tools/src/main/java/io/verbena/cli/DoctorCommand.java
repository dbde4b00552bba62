package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.TextTable;
import io.verbena.doctor.CheckResult;
import io.verbena.doctor.HostChecks;
import io.verbena.doctor.PathChecks;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "doctor",
    description =
        "Checks what stops RDMA on this host, and on the way to HOST, and says what to do.")
final class DoctorCommand extends CommandBase implements Callable<Integer> {
  @Parameters(
      paramLabel = "HOST",
      arity = "0..1",
      description = "A host on which a Verbena device or daemon is open.")
  private @Nullable String host;

  @Option(
      names = "--udp-port",
      paramLabel = "PORT",
      description = "HOST's UDP port. Default: 4791.")
  private int udpPort = DeviceOptions.ROCE_V2_PORT;

  @Mixin private JsonOption json = new JsonOption();

  @Override
  public Integer call() throws IOException {
    checkRange("--udp-port", udpPort, 1, 65535);
    if (host == null) {
      refuse("needs a HOST.", "--udp-port");
    }
    InetAddress peer = host == null ? null : OpenDevices.resolve(host);
    if (peer != null && (peer.isMulticastAddress() || peer.isAnyLocalAddress())) {
      throw misuse("HOST is " + host + ": name one host.");
    }
    List<CheckResult> checks = new ArrayList<>(new HostChecks(Path.of("/")).run());
    if (peer != null) {
      checks.addAll(PathChecks.run(new InetSocketAddress(peer, udpPort)));
    }
    json.print(
        new JsonObject().put("checks", checks, DoctorCommand::toJson),
        out -> printText(out, checks));
    return checks.stream().anyMatch(check -> check.status() == CheckResult.Status.PROBLEM)
        ? ExitCode.SOFTWARE
        : ExitCode.OK;
  }

  private static JsonObject toJson(CheckResult check) {
    return new JsonObject()
        .put("name", check.name())
        .put("status", check.status())
        .put("finding", check.finding())
        .putUnlessEmpty("fix", check.fix());
  }

  private static void printText(PrintWriter out, List<CheckResult> checks) {
    TextTable table = new TextTable();
    for (CheckResult check : checks) {
      table.row(check.status().toString(), check.name(), check.finding());
      if (!check.fix().isEmpty()) {
        table.row("", "", "Fix: " + check.fix());
      }
    }
    table.print(out);
  }
}
