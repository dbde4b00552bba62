package io.verbena.cli.nic;

import io.verbena.cli.output.TextTable;
import io.verbena.connectx.baseline.CardReadings;
import io.verbena.connectx.baseline.ReadingKind;
import io.verbena.connectx.host.HostCards;
import io.verbena.connectx.host.LiveCard;
import io.verbena.connectx.text.HexDumpRow;
import io.verbena.connectx.text.PastedText;
import io.verbena.sm.text.TextFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds what a user named: a saved file, {@code -} for standard input, or a card of this host. */
final class NicSources {
  static final String LABEL = "CARD-OR-FILE";
  static final String ONE =
      "A PCI address, RDMA device or interface; a saved file; or - for standard input.";
  static final String DEFAULT = "Default: the host's only card.";

  private static final int MOST_BINARY_BYTES = 1 << 16;
  private static final Pattern NOT_TEXT = Pattern.compile("[\\p{Cc}\\ufffd&&[^\\s\\e]]");

  private NicSources() {}

  static boolean isFile(String name) {
    Path path = Path.of(name);
    return name.equals("-")
        || name.contains("/")
        || (Files.exists(path) && !Files.isDirectory(path));
  }

  /** The readings of one card, from all the sources. Of a live card only the topics are read. */
  static CardReadings read(List<String> names, ReadingKind... topics) throws IOException {
    List<CardReadings> all = new ArrayList<>();
    for (String name : names) {
      all.add(isFile(name) ? file(name, Optional.empty()) : card(name).read(Set.of(topics)));
    }
    return all.isEmpty()
        ? HostCards.local().only().read(Set.of(topics))
        : all.stream().reduce(CardReadings::and).orElseThrow();
  }

  /** As {@link #read}, but a file counts as of the topic whatever it looks like. */
  static CardReadings readAs(@Nullable String name, ReadingKind topic) throws IOException {
    return name != null && isFile(name)
        ? file(name, Optional.of(topic))
        : read(name == null ? List.of() : List.of(name), topic);
  }

  /** Every topic, less what a live card gave that cannot be decoded. */
  static CardReadings readAll(List<String> names) throws IOException {
    CardReadings readings = read(names, ReadingKind.values());
    return names.stream().anyMatch(NicSources::isFile) ? readings : readings.decodable();
  }

  private static LiveCard card(String name) throws IOException {
    return HostCards.local()
        .find(name)
        .orElseThrow(
            () ->
                new IOException(
                    "There is no such file, card or interface as %s. See `verbena nic list`."
                        .formatted(TextTable.printable(name))));
  }

  private static CardReadings file(String name, Optional<ReadingKind> topic) throws IOException {
    byte[] bytes = TextFile.bytes(Path.of(name.equals("-") ? "/dev/stdin" : name));
    String source = name.equals("-") ? "standard input" : TextTable.printable(name);
    String text = TextFile.decode(bytes);
    // A terminal's log may hold a stray NUL, but a dump is full of such bytes.
    if (NOT_TEXT.matcher(text).results().count() * 10 > text.length()) {
      if (bytes.length > MOST_BINARY_BYTES) {
        throw new IOException(source + ": It is binary, and too long to be a dump.");
      }
      return CardReadings.pasted(
          source, HexDumpRow.dump(bytes), List.of(topic.orElse(ReadingKind.CABLE)));
    }
    if (PastedText.lines(text).isEmpty()) {
      throw new IOException(source + ": It is empty.");
    }
    if (NicSnapshotFile.recognises(text)) {
      return NicSnapshotFile.parse(source, text);
    }
    CardReadings readings =
        topic
            .map(only -> CardReadings.pasted(source, text, List.of(only)))
            .orElseGet(() -> CardReadings.recognise(source, text));
    if (readings.texts().isEmpty()) {
      throw new IOException(
          source
              + ": Its form is unknown. Expected a snapshot, a dump, sysfs files, or the output of ethtool, mstlink or mstconfig.");
    }
    return readings;
  }
}
