package io.verbena.bench;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The results, as a Markdown table that also reads well in a terminal. */
final class ResultTable {
  private static final List<String> HEADINGS =
      List.of("Work", "Unit", "Verbena", "Peer", "Ratio", "Target", "Result");

  private final List<List<String>> lines = new ArrayList<>(List.of(HEADINGS));

  ResultTable(List<BenchResult> results) {
    for (BenchResult result : results) {
      BenchRow row = result.row();
      // Two figures of one trial need no second name.
      String peer =
          row.peer()
              .map(BenchRow.Figure::trial)
              .filter(trial -> !trial.equals(row.verbena().trial()))
              .map(trial -> trial.name() + " ")
              .orElse("");
      lines.add(
          List.of(
              row.title(),
              row.unit(),
              format(result.verbena()),
              result.peer().map(theirs -> peer + format(theirs)).orElse(""),
              result.peer().isPresent() ? format(result.judged()) : "",
              result.hasTarget() ? row.target().toString() : "",
              !result.hasTarget() ? "" : result.isMet() ? "met" : "MISSED"));
    }
  }

  private static String format(MedianAndRange summary) {
    return "%s (%s-%s)"
        .formatted(format(summary.median()), format(summary.min()), format(summary.max()));
  }

  static String format(double value) {
    return Double.isFinite(value)
        ? BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString()
        : Double.toString(value);
  }

  String withoutTargets() {
    return render(HEADINGS.indexOf("Target"));
  }

  @Override
  public String toString() {
    return render(HEADINGS.size());
  }

  private String render(int columns) {
    List<String> text =
        new ArrayList<>(lines.stream().map(line -> pad(line, columns, " ")).toList());
    text.add(1, pad(HEADINGS.stream().map(_ -> "").toList(), columns, "-"));
    return String.join("\n", text);
  }

  private String pad(List<String> cells, int columns, String filler) {
    return IntStream.range(0, columns)
        .mapToObj(i -> cells.get(i) + filler.repeat(width(i) - cells.get(i).length()))
        .collect(joining(" | ", "| ", " |"));
  }

  private int width(int column) {
    return lines.stream().mapToInt(line -> line.get(column).length()).max().orElse(0);
  }
}
