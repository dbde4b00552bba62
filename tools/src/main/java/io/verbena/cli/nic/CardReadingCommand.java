package io.verbena.cli.nic;

import io.verbena.cli.option.CommandBase;
import io.verbena.cli.option.JsonOption;
import io.verbena.cli.output.JsonObject;
import io.verbena.cli.output.TextTable;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import picocli.CommandLine.Mixin;

/** The base class of the {@code verbena nic} commands that read a card. */
abstract class CardReadingCommand extends CommandBase implements Callable<Integer> {
  /** The command worked, and its answer is no: there is drift, or a setting is refused. */
  static final int FOUND_FAULT = 3;

  @Mixin private JsonOption output = new JsonOption();

  final void print(JsonObject json, Consumer<TextReport> text) {
    output.print(json, out -> text.accept(new TextReport(out)));
  }

  final void warn(String message) {
    say(TextTable.printable(message));
  }

  /** Says why some of the topics could not be read, when the rest gave a result. */
  final void warnOfFailures(CardReadings readings, ReadingKind... topics) {
    Stream.of(topics)
        .filter(readings.failures()::containsKey)
        .forEach(
            topic -> warn("Not read (%s): %s".formatted(topic, readings.failures().get(topic))));
  }

  interface Parser<T> {
    T parse() throws IOException;
  }

  /** Reads an argument, so that a failure is the arguments' fault and not the card's. */
  final <T> T argument(Parser<T> parser) {
    try {
      return parser.parse();
    } catch (IOException e) {
      throw misuse(String.valueOf(e.getMessage()));
    }
  }
}
