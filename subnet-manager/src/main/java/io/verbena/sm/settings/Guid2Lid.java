package io.verbena.sm.settings;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.text.TextFile;
import io.verbena.sm.topology.Topology;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** OpenSM's guid2lid file: the LIDs that each port GUID was given. */
public final class Guid2Lid {
  /** A port's LIDs, both ends included. */
  public record Range(int first, int last) {}

  private Guid2Lid() {}

  /**
   * The ranges by port GUID, none of them overlapping; none at all if there is no such file. The
   * file is a cache, so a bad line costs only its own port's LIDs: it is reported and passed over.
   */
  public static Map<Long, Range> read(Path file, Consumer<String> warnings)
      throws BadFileException {
    Map<Long, Range> ranges = new LinkedHashMap<>();
    BitSet taken = new BitSet();
    for (NumberedLine line :
        Files.notExists(file) ? List.<NumberedLine>of() : TextFile.lines(file)) {
      try {
        add(line.words(), ranges, taken);
      } catch (IllegalArgumentException e) {
        warnings.accept(line.remark(e.getMessage() + "; the line is ignored"));
      }
    }
    return ranges;
  }

  private static void add(List<String> words, Map<Long, Range> ranges, BitSet taken) {
    if (words.isEmpty()) {
      return;
    }
    if (words.size() != 3) {
      throw new IllegalArgumentException("expected a port GUID, its first LID and its last LID");
    }
    long guid = CStyleNumbers.guid(words.get(0));
    int first = (int) CStyleNumbers.between(1, Topology.MAX_UNICAST_LID, words.get(1));
    int last = (int) CStyleNumbers.between(first, Topology.MAX_UNICAST_LID, words.get(2));
    if (guid == 0 || ranges.containsKey(guid)) {
      throw new IllegalArgumentException(
          guid == 0 ? "0 is not a GUID" : PrintableText.guid(guid) + " is on an earlier line too");
    }
    if (last - first >= 1 << Topology.MAX_LMC) {
      throw new IllegalArgumentException("a port has at most 128 LIDs");
    }
    if (!taken.get(first, last + 1).isEmpty()) {
      throw new IllegalArgumentException(
          "an earlier line gives LID " + taken.nextSetBit(first) + " to another port");
    }
    taken.set(first, last + 1);
    ranges.put(guid, new Range(first, last));
  }

  /** Replaces the file. OpenSM needs the blank line after each entry. */
  public static void write(Path file, Map<Long, Range> ranges) throws BadFileException {
    StringBuilder text = new StringBuilder();
    new TreeMap<>(ranges)
        .forEach(
            (guid, range) ->
                text.append(
                    PrintableText.guid(guid) + hex(range.first) + hex(range.last) + "\n\n"));
    TextFile.replace(file, text.toString());
  }

  private static String hex(int lid) {
    return " 0x" + HexFormat.of().toHexDigits((short) lid);
  }
}
