package io.verbena.cli;

import io.verbena.cli.output.ErrorOutput;
import io.verbena.shim.DaemonClient;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "stop", description = "Ends the daemon. Its programs lose their device.")
final class StopCommand implements Callable<Integer> {
  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Spec
  private CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    if (!DaemonClient.stop()) {
      ErrorOutput.say(spec.commandLine(), "No daemon is running.");
    }
    return ExitCode.OK;
  }
}
