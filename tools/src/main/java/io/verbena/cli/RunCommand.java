package io.verbena.cli;

import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

/** Lists the command in the help. The launcher runs it by itself, so that it starts no JVM. */
@Command(name = "run", description = "Runs an unmodified RDMA program, with the device rxe0.")
class RunCommand implements Callable<Integer> {
  @Command(name = "env", description = "Prints the settings that do so for a whole shell.")
  static final class Env extends RunCommand {}

  @Override
  public Integer call() throws IOException {
    throw new IOException("This command is part of the verbena script. Use that.");
  }
}
