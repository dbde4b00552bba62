package io.verbena.cli.output;

import picocli.CommandLine;

/** Errors, caveats and progress, which go to standard error so that results stay clean. */
public final class ErrorOutput {
  private ErrorOutput() {}

  /** Prints a message as one line, under the command's name. */
  public static void say(CommandLine command, String message) {
    command.getErr().println("verbena: " + message.replaceAll("\\s*\\R\\s*", " "));
    command.getErr().flush();
  }
}
