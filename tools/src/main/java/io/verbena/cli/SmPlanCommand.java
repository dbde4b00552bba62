package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.sm.plan.RoutingPlan;
import io.verbena.sm.routing.RoutingEngine;
import io.verbena.sm.routing.RoutingOptions;
import io.verbena.sm.settings.RootGuids;
import io.verbena.sm.status.SmRequest;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.TextFile;
import io.verbena.sm.topology.Topology;
import io.verbena.sm.topology.TopologyFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "plan",
    description = {
      "Routes a topology with no fabric, and reports hops, link load and credit loops.",
      "It exits with 1 if a path is missing or there is a credit loop."
    })
final class SmPlanCommand extends CommandBase implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "TOPOLOGY",
      description = "The output of ibnetdiscover, with or without -p, or an ibsim net file.")
  private @Nullable Path file;

  @Option(
      names = "--live",
      description = "In place of a file, take the running master's subnet, routes and bad links.")
  private boolean live;

  @Mixin private SmMasterOption master = new SmMasterOption();

  @Option(
      names = "--without",
      paramLabel = "NODE[:PORT]",
      description = {
        "Show what losing a node, or the cable in one of its ports, would do. NODE is a GUID, a"
            + " description or a unique part of one. May be repeated."
      })
  private List<String> without = new ArrayList<>();

  @Option(names = "--svg", paramLabel = "FILE", description = "Draw the fabric, coloured by load.")
  private @Nullable Path svg;

  @Option(
      names = {"-R", "--routing_engine"},
      paramLabel = "ENGINES",
      description = "Of ftree, updn, minhop and turns, those to try. Default: by the topology.")
  private String engines = "";

  @Option(
      names = {"-a", "--root_guid_file"},
      paramLabel = "FILE",
      description = "The GUIDs of the top switches. Default: found from the topology.")
  private @Nullable Path roots;

  @Option(
      names = {"-l", "--lmc"},
      paramLabel = "0-7",
      description = "Give each adapter port 2^LMC LIDs. Default: 0.")
  private int lmc;

  @Option(
      names = "--allow-credit-loops",
      description = "Use the engine that -R names even if its routes can deadlock.")
  private boolean allowCreditLoops;

  @Override
  public Integer call() throws IOException {
    checkArguments();
    if (file == null) {
      SmRequest.Answer answer =
          master.send(svg == null ? SmRequest.Kind.PLAN : SmRequest.Kind.PLAN_AND_DRAW, without);
      if (svg != null) {
        write(svg, String.join("\n", answer.drawing()) + "\n");
      }
      return answer.success() ? ExitCode.OK : ExitCode.SOFTWARE;
    }
    RoutingPlan plan;
    try {
      RoutingOptions options =
          new RoutingOptions(
              RoutingEngine.names(engines),
              roots == null ? Set.of() : RootGuids.read(roots),
              allowCreditLoops);
      Topology topology = TopologyFile.read(file, this::say);
      plan = new RoutingPlan(topology, options, lmc, without);
    } catch (IllegalArgumentException e) {
      throw misuse(String.valueOf(e.getMessage()));
    }
    plan.report().forEach(out()::println);
    out().flush();
    if (svg != null) {
      write(svg, plan.svg());
    }
    return plan.isSound() ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private static void write(Path file, String text) throws BadFileException {
    try {
      Files.writeString(file, text);
    } catch (IOException e) {
      throw new BadFileException(file, "cannot write it: " + TextFile.cause(e));
    }
  }

  private void checkArguments() throws IOException {
    if (!commandLine().getParent().getParseResult().matchedOptions().isEmpty()) {
      throw misuse("Put the options after `plan`.");
    }
    if (live == (file != null)) {
      throw misuse("Give either a TOPOLOGY file or --live.");
    } else if (live) {
      refuse(
          "does not go with --live, which shows the master's own routes.",
          "-R",
          "-a",
          "-l",
          "--allow-credit-loops");
    } else {
      refuse("needs --live.", "-g");
    }
    if (lmc < 0 || lmc > Topology.MAX_LMC) {
      throw misuse("-l: " + lmc + " is not between 0 and 7.");
    }
    if (svg != null
        && file != null
        && Files.exists(svg)
        && Files.exists(file)
        && Files.isSameFile(svg, file)) {
      throw misuse("--svg would overwrite the topology.");
    }
  }
}
