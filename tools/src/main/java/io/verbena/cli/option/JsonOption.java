package io.verbena.cli.option;

import io.verbena.cli.output.JsonOutput;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code --json} option, as a mixin for a command that prints one result. */
public final class JsonOption {
  @SuppressWarnings("NullAway.Init") // picocli sets it
  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean wanted;

  /** Prints the result on standard output, in the form that the user chose. */
  public void print(JsonOutput.Fields json, Consumer<PrintWriter> text) throws IOException {
    PrintWriter out = command.commandLine().getOut();
    if (wanted) {
      JsonOutput.print(out, json);
    } else {
      text.accept(out);
      out.flush();
    }
  }
}
