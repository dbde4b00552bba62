package io.verbena.sm.settings;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.TextFile;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The root GUID file: one GUID a line. As in OpenSM, words after it are a comment. */
public final class RootGuids {
  private RootGuids() {}

  public static Set<Long> read(Path file) throws BadFileException {
    Set<Long> guids = new HashSet<>();
    for (NumberedLine line : TextFile.lines(file)) {
      List<String> words = line.words();
      if (words.size() > 1 && words.get(1).matches("0[xX]\\p{XDigit}{12,16}")) {
        throw line.bad("put each GUID on a line of its own");
      }
      try {
        if (!words.isEmpty()) {
          guids.add(CStyleNumbers.guid(words.getFirst()));
        }
      } catch (IllegalArgumentException e) {
        throw line.bad("bad GUID: " + e.getMessage());
      }
    }
    return Set.copyOf(guids);
  }
}
