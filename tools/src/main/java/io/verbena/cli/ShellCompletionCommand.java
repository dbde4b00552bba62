package io.verbena.cli;

import io.verbena.cli.option.CommandBase;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;

@Command(
    name = "completion",
    description = "Prints completion for bash and zsh: source <(verbena completion)")
final class ShellCompletionCommand extends CommandBase implements Runnable {
  @Override
  public void run() {
    CommandSpec root = commandLine().getCommandSpec().root();
    out().print(AutoComplete.bash(root.name(), root.commandLine()));
    out().flush();
  }
}
