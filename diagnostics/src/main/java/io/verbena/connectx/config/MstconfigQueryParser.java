package io.verbena.connectx.config;

import io.verbena.connectx.text.PastedText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Parses what {@code mstconfig query} and {@code mlxconfig query} print, with or without {@code
 * -e}.
 */
final class MstconfigQueryParser {
  private static final Pattern HEADER =
      Pattern.compile("Configurations: (Default )?(Current )?Next Boot");
  private static final Pattern DEVICE = Pattern.compile("(?:PCI device|Device): (\\S+)");
  private static final Pattern ROW =
      Pattern.compile("(?:\\* ?)?(RO )?(?:\\* )?([A-Z][A-Zx0-9]*_\\w+(?:\\[\\d+])?) (.+)");
  private static final Pattern VALUE =
      Pattern.compile("\\S+\\(\\d+\\)|\\d+|0x\\p{XDigit}+|Array\\[.*]");

  private MstconfigQueryParser() {}

  static boolean recognises(String text) {
    return !PastedText.matching(text, HEADER).isEmpty()
        || PastedText.matching(text, ROW).stream()
            .anyMatch(row -> VALUE.matcher(values(row).getFirst()).matches());
  }

  static Optional<String> device(String text) {
    return PastedText.matching(text, DEVICE).stream().map(line -> line.group(1)).findFirst();
  }

  static List<NvSetting> settings(String text, Optional<NvDatabase> database) throws IOException {
    List<MatchResult> headers = PastedText.matching(text, HEADER);
    if (headers.size() > 1) {
      throw new IOException(
          "It has the settings of %d devices. Query one, with -d.".formatted(headers.size()));
    }
    List<NvSetting> settings = new ArrayList<>();
    for (MatchResult row : PastedText.matching(text, ROW)) {
      List<String> values = values(row);
      if (values.getFirst().matches("[$#%>]")) {
        continue; // The prompt of a host with a name like a setting's.
      }
      // Rows that were cut out with grep have no header, and then their number of values tells.
      boolean hasDefault =
          headers.isEmpty() ? values.size() == 3 : headers.getFirst().group(1) != null;
      boolean hasCurrent =
          headers.isEmpty() ? values.size() == 3 : headers.getFirst().group(2) != null;
      int columns = 1 + (hasDefault ? 1 : 0) + (hasCurrent ? 1 : 0);
      if (values.size() != columns) {
        if (!VALUE.matcher(values.getFirst()).matches()) {
          continue; // A prompt, or the like.
        }
        throw new IOException(
            "The row %s is damaged: it has %d values, and should have %d."
                .formatted(PastedText.quoted(row.group()), values.size(), columns));
      }
      if (isCut(values)) {
        throw new IOException(
            "The row %s is cut short in its last value.".formatted(PastedText.quoted(row.group())));
      }
      String name = row.group(2);
      settings.add(
          NvSetting.of(
              name,
              values.getLast(),
              hasCurrent ? Optional.of(values.get(columns - 2)) : Optional.empty(),
              hasDefault ? Optional.of(values.getFirst()) : Optional.empty(),
              row.group(1) != null,
              database
                  .flatMap(known -> known.find(name.replaceFirst("\\[.*", "")))
                  .map(NvDatabase.Named::parameter)));
    }
    return settings;
  }

  /** A label ends with its number, and the columns of a row are of one kind. */
  private static boolean isCut(List<String> values) {
    String last = values.getLast();
    return !last.equals("N/A")
        && !VALUE.matcher(last).matches()
        && (last.matches("\\w+\\(\\d*|Array\\[.*") || VALUE.matcher(values.getFirst()).matches());
  }

  /** A long label may fill its column, and touch the next. */
  private static List<String> values(MatchResult row) {
    return List.of(row.group(3).split("(?<=\\))(?=\\w)| ", -1));
  }
}
