package io.verbena.cli;

import picocli.CommandLine.Command;

@Command(
    name = "fabric",
    description = "Runs a whole InfiniBand subnet in software, and changes it while it runs.",
    subcommands = {
      FabricUpCommand.class,
      FabricNodesCommand.class,
      FabricLinkCommand.class,
      FabricCaptureCommand.class
    })
final class FabricCommand {
  private FabricCommand() {}
}
