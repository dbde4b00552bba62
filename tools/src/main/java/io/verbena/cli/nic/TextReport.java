package io.verbena.cli.nic;

import io.verbena.cli.output.TextTable;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Text for a terminal: tables and sentences, in blocks with a blank line between them. */
final class TextReport {
  private static final MathContext SHOWN_DIGITS = new MathContext(5);

  private final PrintWriter out;
  private boolean started;

  TextReport(PrintWriter out) {
    this.out = out;
  }

  /** A table under headings that have commas between them; nothing if it has no row. */
  <T> TextReport table(String headings, List<T> items, Function<T, List<Object>> row) {
    List<List<String>> cells =
        items.stream()
            .map(item -> row.apply(item).stream().map(TextReport::cell).toList())
            .toList();
    return cells.isEmpty()
        ? this
        : block(
            Stream.concat(Stream.of(List.of(headings.split(",", -1))), cells.stream()).toList());
  }

  /** Names and values, less those whose value is empty. */
  TextReport facts(List<Map.Entry<String, Object>> facts) {
    return block(
        facts.stream()
            .filter(fact -> !fact.getValue().equals(Optional.empty()))
            .map(fact -> List.of(fact.getKey(), cell(fact.getValue())))
            .toList());
  }

  TextReport lines(List<String> lines) {
    return block(lines.stream().map(List::of).toList());
  }

  TextReport lineIf(boolean shown, String line) {
    return shown ? lines(List.of(line)) : this;
  }

  static String cell(Object value) {
    return switch (value) {
      case Optional<?> optional -> optional.map(TextReport::cell).orElse("-");
      case Double number -> {
        BigDecimal rounded = BigDecimal.valueOf(number).round(SHOWN_DIGITS).stripTrailingZeros();
        yield Math.abs(number) < 1e-4 ? rounded.toString() : rounded.toPlainString();
      }
      case Enum<?> constant -> constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
      default -> value.toString();
    };
  }

  static Optional<String> inUnit(Optional<?> value, String unit) {
    return value.map(known -> cell(known) + " " + unit);
  }

  private TextReport block(List<List<String>> rows) {
    if (!rows.isEmpty()) {
      if (started) {
        out.println();
      }
      started = true;
      TextTable.print(out, rows);
    }
    return this;
  }
}
