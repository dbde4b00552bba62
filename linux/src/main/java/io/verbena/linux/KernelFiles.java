package io.verbena.linux;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads sysfs, procfs and the like, where a file may be absent or forbidden, or fail when read. */
public final class KernelFiles {
  private KernelFiles() {}

  /** Returns a file's text without the white space round it, if the file can be read. */
  public static Optional<String> read(Path file) {
    try {
      return Optional.of(Files.readString(file, StandardCharsets.ISO_8859_1).strip());
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  /** Returns the entries that match a glob, sorted, as far as the directory can be listed. */
  public static List<Path> list(Path directory, String glob) {
    List<Path> found = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory, glob)) {
      entries.forEach(found::add);
    } catch (IOException | DirectoryIteratorException _) {
      // What was listed stands.
    }
    return found.stream().sorted().toList();
  }
}
