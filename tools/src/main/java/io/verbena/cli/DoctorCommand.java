package io.verbena.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.cli.option.JsonOption;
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
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "doctor",
    description =
        "Checks what stops RDMA on this host, and on the way to HOST, and says what to do.")
final class DoctorCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Spec
  private CommandSpec spec;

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
    PerfNetworkOptions.check(spec.commandLine(), "--udp-port", udpPort, 1, 65535);
    if (host == null && spec.commandLine().getParseResult().hasMatchedOption("--udp-port")) {
      throw new ParameterException(spec.commandLine(), "--udp-port needs a HOST.");
    }
    InetAddress peer = host == null ? null : OpenDevices.resolve(host);
    if (peer != null && (peer.isMulticastAddress() || peer.isAnyLocalAddress())) {
      throw new ParameterException(spec.commandLine(), "HOST is " + host + ": name one host.");
    }
    List<CheckResult> checks = new ArrayList<>(new HostChecks(Path.of("/")).run());
    if (peer != null) {
      checks.addAll(PathChecks.run(new InetSocketAddress(peer, udpPort)));
    }
    json.print(generator -> writeJson(generator, checks), out -> printText(out, checks));
    return checks.stream().anyMatch(check -> check.status() == CheckResult.Status.PROBLEM)
        ? ExitCode.SOFTWARE
        : ExitCode.OK;
  }

  private static void writeJson(JsonGenerator json, List<CheckResult> checks) throws IOException {
    json.writeArrayFieldStart("checks");
    for (CheckResult check : checks) {
      json.writeStartObject();
      json.writeStringField("name", check.name());
      json.writeStringField("status", check.status().toString());
      json.writeStringField("finding", check.finding());
      if (!check.fix().isEmpty()) {
        json.writeStringField("fix", check.fix());
      }
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  private static void printText(PrintWriter out, List<CheckResult> checks) {
    List<List<String>> rows = new ArrayList<>();
    for (CheckResult check : checks) {
      rows.add(List.of(check.status().toString(), check.name(), check.finding()));
      if (!check.fix().isEmpty()) {
        rows.add(List.of("", "", "Fix: " + check.fix()));
      }
    }
    TextTable.print(out, rows);
  }
}
