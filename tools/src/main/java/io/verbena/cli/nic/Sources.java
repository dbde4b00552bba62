package io.verbena.cli.nic;

import io.verbena.cli.Table;
import io.verbena.nic.baseline.Readings;
import io.verbena.nic.baseline.Topic;
import io.verbena.nic.host.Host;
import io.verbena.nic.host.LiveCard;
import io.verbena.nic.text.HexRow;
import io.verbena.nic.text.Pasted;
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
final class Sources {
  static final String LABEL = "CARD-OR-FILE";
  static final String ONE =
      "A PCI address, RDMA device or interface; a saved file; or - for standard input.";
  static final String DEFAULT = "Default: the host's only card.";

  private static final int MOST_BINARY_BYTES = 1 << 16;
  private static final Pattern NOT_TEXT = Pattern.compile("[\\p{Cc}\\ufffd&&[^\\s\\e]]");

  private Sources() {}

  static boolean isFile(String name) {
    Path path = Path.of(name);
    return name.equals("-")
        || name.contains("/")
        || (Files.exists(path) && !Files.isDirectory(path));
  }

  /** The readings of one card, from all the sources. Of a live card only the topics are read. */
  static Readings read(List<String> names, Topic... topics) throws IOException {
    List<Readings> all = new ArrayList<>();
    for (String name : names) {
      all.add(isFile(name) ? file(name, Optional.empty()) : card(name).read(Set.of(topics)));
    }
    return all.isEmpty()
        ? Host.local().only().read(Set.of(topics))
        : all.stream().reduce(Readings::and).orElseThrow();
  }

  /** As {@link #read}, but a file counts as of the topic whatever it looks like. */
  static Readings readAs(@Nullable String name, Topic topic) throws IOException {
    return name != null && isFile(name)
        ? file(name, Optional.of(topic))
        : read(name == null ? List.of() : List.of(name), topic);
  }

  /** Every topic, less what a live card gave that cannot be decoded. */
  static Readings readAll(List<String> names) throws IOException {
    Readings readings = read(names, Topic.values());
    return names.stream().anyMatch(Sources::isFile) ? readings : readings.decodable();
  }

  private static LiveCard card(String name) throws IOException {
    return Host.local()
        .find(name)
        .orElseThrow(
            () ->
                new IOException(
                    "There is no such file, card or interface as %s. See `verbena nic list`."
                        .formatted(Table.printable(name))));
  }

  private static Readings file(String name, Optional<Topic> topic) throws IOException {
    byte[] bytes = TextFile.bytes(Path.of(name.equals("-") ? "/dev/stdin" : name));
    String source = name.equals("-") ? "standard input" : Table.printable(name);
    String text = TextFile.decode(bytes);
    // A terminal's log may hold a stray NUL, but a dump is full of such bytes.
    if (NOT_TEXT.matcher(text).results().count() * 10 > text.length()) {
      if (bytes.length > MOST_BINARY_BYTES) {
        throw new IOException(source + ": It is binary, and too long to be a dump.");
      }
      return Readings.pasted(source, HexRow.dump(bytes), List.of(topic.orElse(Topic.CABLE)));
    }
    if (Pasted.lines(text).isEmpty()) {
      throw new IOException(source + ": It is empty.");
    }
    if (SnapshotFile.recognises(text)) {
      return SnapshotFile.parse(source, text);
    }
    Readings readings =
        topic
            .map(only -> Readings.pasted(source, text, List.of(only)))
            .orElseGet(() -> Readings.recognise(source, text));
    if (readings.texts().isEmpty()) {
      throw new IOException(
          source
              + ": Its form is unknown. Expected a snapshot, a dump, sysfs files, or the output of ethtool, mstlink or mstconfig.");
    }
    return readings;
  }
}
