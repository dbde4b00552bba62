package io.verbena.cli;

import io.verbena.sm.status.SmRequest;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "drain",
    description = {
      "Moves all routes off a cable or a switch, so that it can be taken out with no packet lost.",
      "It returns when the switches have the new tables. `verbena sm status` lists what is drained."
    })
final class SmDrainCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Parameters(
      paramLabel = "NODE[:PORT]",
      description =
          "A switch, or the cable in one of its ports. NODE is a GUID, a description or a unique part of one.")
  private String target;

  @Option(names = "--undo", description = "Take it back into use, even if a fault had drained it.")
  private boolean undo;

  @Mixin private SmMasterOption master = new SmMasterOption();

  @Override
  public Integer call() throws IOException {
    SmRequest.Kind kind = undo ? SmRequest.Kind.UNDO_DRAIN : SmRequest.Kind.DRAIN;
    return master.send(kind, List.of(target)).success() ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
