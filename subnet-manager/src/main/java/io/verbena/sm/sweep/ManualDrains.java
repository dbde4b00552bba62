package io.verbena.sm.sweep;

import io.verbena.sm.performance.CableEnd;
import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.CStyleNumbers;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.OperatorLog;
import io.verbena.sm.text.PrintableText;
import io.verbena.sm.text.TextFile;
import io.verbena.sm.topology.Topology;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What the operator has drained. A file keeps it, so that a restart leaves the links empty. */
final class ManualDrains {
  private final Path file;

  /** Port 0 stands for all cables of its switch. The latest comes last. */
  private final Set<CableEnd> ends = new LinkedHashSet<>();

  ManualDrains(Path file, OperatorLog log) throws BadFileException {
    this.file = file;
    for (NumberedLine line : Files.exists(file) ? TextFile.lines(file) : List.<NumberedLine>of()) {
      List<String> words = line.words();
      try {
        if (words.size() == 2) {
          ends.add(
              new CableEnd(
                  CStyleNumbers.guid(words.get(0)),
                  (int) CStyleNumbers.between(0, Topology.MAX_PORTS, words.get(1))));
        } else if (!words.isEmpty()) {
          log.warn(line.remark("expected a node GUID and a port number; the line is ignored"));
        }
      } catch (IllegalArgumentException e) {
        log.warn(line.remark(e.getMessage() + "; the line is ignored"));
      }
    }
  }

  List<CableEnd> ends() {
    return List.copyOf(ends);
  }

  void add(CableEnd end) throws BadFileException {
    Set<CableEnd> next = new LinkedHashSet<>(ends);
    next.add(end);
    replace(next);
  }

  void removeAll(Collection<CableEnd> gone) throws BadFileException {
    Set<CableEnd> next = new LinkedHashSet<>(ends);
    gone.forEach(next::remove);
    replace(next);
  }

  private void replace(Set<CableEnd> next) throws BadFileException {
    if (!next.equals(ends)) {
      TextFile.replace(
          file,
          next.stream()
              .map(end -> PrintableText.guid(end.guid()) + " " + end.port() + "\n")
              .collect(Collectors.joining()));
      ends.clear();
      ends.addAll(next);
    }
  }
}
