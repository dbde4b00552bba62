package io.verbena.cli.nic;

import picocli.CommandLine.Command;

/** The parent of the commands for real cards. */
@Command(
    name = "nic",
    description = "Reads a ConnectX card's capabilities, settings, link, cable and counters.",
    subcommands = {
      ListCommand.class,
      LinkCommand.class,
      CapsCommand.class,
      CableCommand.class,
      ConfigCommand.class,
      CountersCommand.class,
      SnapshotCommand.class,
      DiffCommand.class,
      SelftestCommand.class
    })
public final class NicCommand {}
