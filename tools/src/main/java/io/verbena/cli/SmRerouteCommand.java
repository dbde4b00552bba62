package io.verbena.cli;

import io.verbena.sm.status.SmRequest;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
    name = "reroute",
    description = "Has the running master make all routes from scratch, as a takeover does not.")
final class SmRerouteCommand implements Callable<Integer> {
  @Mixin private SmMasterOption master = new SmMasterOption();

  @Override
  public Integer call() throws IOException {
    return master.send(SmRequest.Kind.REROUTE, List.of()).success()
        ? ExitCode.OK
        : ExitCode.SOFTWARE;
  }
}
