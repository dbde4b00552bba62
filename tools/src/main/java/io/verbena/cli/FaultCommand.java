package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.TextTable;
import io.verbena.shim.DaemonClient;
import io.verbena.shim.FaultRequest;
import io.verbena.shim.FaultStatus;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fault",
    description = "Injects faults into the programs of `verbena run`, or lists the faults.")
final class FaultCommand extends CommandBase implements Callable<Integer> {
  private static final int NOT_RUNNING = 3;

  @Parameters(
      arity = "0..1",
      paramLabel = "down|up|error|fatal|clear",
      description =
          "Take the port down or up, move queue pairs to ERROR, give the device a fatal error, or end the faults.")
  private String action = "";

  private final StringJoiner words = new StringJoiner(" ");

  @Option(
      names = "--loss",
      paramLabel = "PERCENT",
      order = 1,
      description = "Lose this share of packets, as in 1%%.")
  void loss(String value) {
    add("loss", value);
  }

  @Option(
      names = "--delay",
      paramLabel = "TIME",
      order = 2,
      description = "Delay each packet, as in 10ms.")
  void delay(String value) {
    add("delay", value);
  }

  @Option(
      names = "--reorder",
      paramLabel = "PERCENT",
      order = 3,
      description = "Hold this share of packets back, so that others overtake them.")
  void reorder(String value) {
    add("reorder", value);
  }

  @Option(
      names = "--duplicate",
      paramLabel = "PERCENT",
      order = 4,
      description = "Deliver this share of packets twice.")
  void duplicate(String value) {
    add("duplicate", value);
  }

  @Option(
      names = "--rate",
      paramLabel = "RATE",
      order = 5,
      description = "Carry at most this much each way, as in 100mbit.")
  void rate(String value) {
    add("rate", value);
  }

  @Option(
      names = "--program",
      paramLabel = "PID|NAME",
      order = 6,
      description = "Only this program. Default: all of yours.")
  void program(String value) {
    add("program", value);
  }

  @Option(
      names = "--peer",
      paramLabel = "ADDRESS",
      order = 7,
      description = "Only the traffic with this address.")
  void peer(String value) {
    add("peer", value);
  }

  @Option(names = "--qp", paramLabel = "NUMBER", order = 8, description = "Only this queue pair.")
  void qp(String value) {
    add("qp", value);
  }

  @Option(
      names = "--interface",
      paramLabel = "NAME",
      order = 9,
      description = "Only the device on this network interface.")
  void interfaceName(String value) {
    add("interface", value);
  }

  @Option(
      names = "--after",
      paramLabel = "TIME",
      order = 10,
      description = "Begin so much later, as in 2s.")
  void after(String value) {
    add("after", value);
  }

  @Option(names = "--for", paramLabel = "TIME", order = 11, description = "End after so long.")
  void lasting(String value) {
    add("for", value);
  }

  @Option(
      names = "--seed",
      paramLabel = "N",
      order = 12,
      description = "Chooses the packets. Default: 1.")
  void seed(String value) {
    add("seed", value);
  }

  /** `verbena run` has its faults checked by this, before it starts its program. */
  @Option(names = "--check-for-run", hidden = true)
  private @Nullable String faultsOfRun;

  @Mixin private JsonOption json = new JsonOption();

  private void add(String word, String value) {
    if (!value.matches("(?U)[^\\s,=]+")) {
      throw misuse("--%s takes one word, not '%s'.".formatted(word, value));
    }
    words.add(word).add(value);
  }

  @Override
  public Integer call() throws IOException {
    if (faultsOfRun != null) {
      return check(faultsOfRun);
    }
    FaultRequest request;
    try {
      request = new FaultRequest(action + " " + words);
    } catch (IllegalArgumentException e) {
      throw misuse(String.valueOf(e.getMessage()));
    }
    Optional<FaultStatus> status = DaemonClient.fault(request);
    if (status.isEmpty()) {
      say("No daemon is running. Start a program first, or give it `verbena run --fault`.");
      return NOT_RUNNING;
    }
    List<FaultStatus.InjectedFault> faults = status.get().faults();
    if (faults.stream()
        .anyMatch(one -> one.words().equals(request.toString()) && one.programs().isEmpty())) {
      say("That selects no program yet. It will reach those that start later.");
    }
    json.print(
        new JsonObject().put("faults", faults, FaultCommand::toJson),
        out -> {
          if (request.isListing()) {
            printText(out, faults);
          }
        });
    return ExitCode.OK;
  }

  private int check(String faults) {
    try {
      var _ = FaultRequest.atRun(faults);
      return ExitCode.OK;
    } catch (IllegalArgumentException e) {
      say("--fault: " + e.getMessage());
      return ExitCode.USAGE;
    }
  }

  private static JsonObject toJson(FaultStatus.InjectedFault fault) {
    return new JsonObject()
        .put("fault", fault.words())
        .put("active", fault.active())
        .put("packets", fault.packets())
        .put("dropped", fault.dropped())
        .put("programs", fault.programs());
  }

  private static void printText(PrintWriter out, List<FaultStatus.InjectedFault> faults) {
    if (faults.isEmpty()) {
      out.println("No faults.");
      return;
    }
    TextTable table = new TextTable();
    table.row("FAULT", "STATE", "PACKETS", "DROPPED", "PROGRAMS");
    for (FaultStatus.InjectedFault fault : faults) {
      table.row(
          fault.words(),
          fault.active() ? "active" : "waiting",
          fault.packets(),
          fault.dropped(),
          fault.programs().stream().map(String::valueOf).collect(Collectors.joining(" ")));
    }
    table.print(out);
  }
}
