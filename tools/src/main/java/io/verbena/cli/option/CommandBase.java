package io.verbena.cli.option;

import io.verbena.cli.output.ErrorOutput;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Gives a command, or a mixin of options, its output and the ways to refuse its arguments. */
public abstract class CommandBase {
  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Spec
  private CommandSpec spec;

  protected final CommandLine commandLine() {
    return spec.commandLine();
  }

  protected final PrintWriter out() {
    return commandLine().getOut();
  }

  /** Prints a line on standard error. */
  protected final void say(String message) {
    ErrorOutput.say(commandLine(), message);
  }

  protected final ParameterException misuse(String message) {
    return new ParameterException(commandLine(), message);
  }

  /** Refuses the first of the options that was given. {@code why} follows its name. */
  protected final void refuse(String why, String... options) {
    for (String option : options) {
      if (commandLine().getParseResult().hasMatchedOption(option)) {
        throw misuse(option + " " + why);
      }
    }
  }

  protected final void checkRange(String option, long value, int least, int most) {
    if (value < least || value > most) {
      throw misuse("%s is %d: use %d to %d.".formatted(option, value, least, most));
    }
  }
}
