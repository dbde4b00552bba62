package io.verbena.cli.option;

import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.JsonOutput;
import java.io.PrintWriter;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** The {@code --json} option, as a mixin for a command that prints one result. */
public final class JsonOption extends CommandBase {
  @Option(names = "--json", description = "Print one JSON object.")
  private boolean wanted;

  /** Prints the result on standard output, in the form that the user chose. */
  public void print(JsonObject json, Consumer<PrintWriter> text) {
    if (wanted) {
      out().println(JsonOutput.oneLine(json));
    } else {
      text.accept(out());
    }
    out().flush();
  }
}
