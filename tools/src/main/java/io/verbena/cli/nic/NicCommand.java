package io.verbena.cli.nic;

import picocli.CommandLine.Command;

/** The parent of the commands for real cards. */
@Command(
    name = "nic",
    description = "Reads a ConnectX card's capabilities, settings, link, cable and counters.",
    subcommands = {
      NicListCommand.class,
      NicLinkCommand.class,
      NicCapsCommand.class,
      NicCableCommand.class,
      NicConfigCommand.class,
      NicCountersCommand.class,
      NicSnapshotCommand.class,
      NicDiffCommand.class,
      NicSelftestCommand.class
    })
public final class NicCommand {}
