package io.verbena.sm.topology;

import io.verbena.sm.text.BadFileException;
import io.verbena.sm.text.NumberedLine;
import io.verbena.sm.text.TextFile;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Reads the output of {@code ibnetdiscover}, with or without {@code -p}, and ibsim's net files. */
public final class TopologyFile {
  private TopologyFile() {}

  /** The nodes and cables. The LIDs in the file are not read. */
  public static Topology read(Path file, Consumer<String> warnings) throws BadFileException {
    List<NumberedLine> lines =
        TextFile.lines(file).stream().filter(line -> !isNoise(line)).toList();
    if (lines.isEmpty()) {
      throw new BadFileException(file, "it lists no node; save the output of ibnetdiscover in it");
    }
    return lines.stream().anyMatch(PortListingParser::recognises)
        ? PortListingParser.read(lines, warnings)
        : NodeListingParser.read(lines, warnings);
  }

  /** Comments, and the progress and warnings that ibnetdiscover mixes into its output. */
  private static boolean isNoise(NumberedLine line) {
    String text = line.text();
    return text.startsWith("#")
        || text.startsWith("DR path ")
        || text.startsWith("ibwarn:")
        || text.startsWith("src/");
  }
}
