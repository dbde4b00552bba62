package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import io.verbena.shim.DaemonClient;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(name = "stop", description = "Ends the daemon. Its programs lose their device.")
final class StopCommand extends CommandBase implements Callable<Integer> {
  @Override
  public Integer call() throws IOException {
    if (!DaemonClient.stop()) {
      say("No daemon is running.");
    }
    return ExitCode.OK;
  }
}
