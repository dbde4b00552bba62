package io.verbena.cli.output;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints rows in columns. A cell may hold anything, so control characters are shown as escapes. */
public final class TextTable {
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}]");

  private final List<List<String>> rows = new ArrayList<>();

  public TextTable row(Object... cells) {
    rows.add(Stream.of(cells).map(Object::toString).toList());
    return this;
  }

  public void print(PrintWriter out) {
    print(out, rows);
  }

  public static void print(PrintWriter out, List<List<String>> rows) {
    List<List<String>> shown =
        rows.stream().map(row -> row.stream().map(TextTable::printable).toList()).toList();
    int[] widths =
        IntStream.range(0, shown.getFirst().size())
            .map(column -> shown.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .toArray();
    for (List<String> row : shown) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < row.size(); column++) {
        String cell = row.get(column);
        line.append(cell).repeat(' ', widths[column] - cell.length() + 2);
      }
      out.println(line.toString().stripTrailing());
    }
    out.flush();
  }

  /** The text with its control characters as escapes, for a line outside a table. */
  public static String printable(String cell) {
    return UNPRINTABLE
        .matcher(cell)
        .replaceAll(found -> "\\\\u%04x".formatted(found.group().codePointAt(0)));
  }
}
