package io.verbena.bench;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The results, as a Markdown table that also reads well in a terminal. */
final class Table {
  private static final List<String> HEADINGS =
      List.of("Work", "Unit", "Verbena", "Peer", "Ratio", "Target", "Result");

  private final List<List<String>> lines = new ArrayList<>(List.of(HEADINGS));
  private boolean allMet = true;

  Table(List<Row> rows, Function<Row.Figure, Summary> summaries) {
    for (Row row : rows) {
      Summary ours = summaries.apply(row.verbena());
      double judged = ours.median();
      String peer = "";
      String ratio = "";
      if (row.peer().isPresent()) {
        Summary theirs = summaries.apply(row.peer().get());
        judged /= theirs.median();
        peer = row.peer().get().trial().name() + " " + format(theirs);
        ratio = format(judged);
      }
      boolean met = row.target().isMetBy(judged);
      allMet &= met;
      boolean none = row.target().equals(Target.NONE);
      String target = none ? "" : row.target().toString();
      String result = met ? "met" : "MISSED";
      lines.add(
          List.of(row.title(), row.unit(), format(ours), peer, ratio, target, none ? "" : result));
    }
  }

  boolean allMet() {
    return allMet;
  }

  private static String format(Summary summary) {
    return "%s (%s-%s)"
        .formatted(format(summary.median()), format(summary.min()), format(summary.max()));
  }

  static String format(double value) {
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString()
        : Double.toString(value);
  }

  @Override
  public String toString() {
    List<String> text = new ArrayList<>(lines.stream().map(line -> pad(line, " ")).toList());
    text.add(1, pad(HEADINGS.stream().map(_ -> "").toList(), "-"));
    return String.join("\n", text);
  }

  private String pad(List<String> cells, String filler) {
    return IntStream.range(0, cells.size())
        .mapToObj(i -> cells.get(i) + filler.repeat(width(i) - cells.get(i).length()))
        .collect(joining(" | ", "| ", " |"));
  }

  private int width(int column) {
    return lines.stream().mapToInt(line -> line.get(column).length()).max().orElse(0);
  }
}
