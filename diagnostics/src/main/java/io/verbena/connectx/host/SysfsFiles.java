package io.verbena.connectx.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads sysfs, where a file that does not apply to a device is absent, or fails when read. */
final class SysfsFiles {
  private SysfsFiles() {}

  static Optional<String> value(Path file) {
    try {
      return Optional.of(Files.readString(file).strip());
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  static List<Path> children(Path directory) {
    try (Stream<Path> children = Files.list(directory)) {
      return children.sorted().toList();
    } catch (IOException _) {
      return List.of();
    }
  }

  /** A line of path and value for each of the named files, and each file of a named directory. */
  static String text(Path directory, String... names) {
    return Stream.of(names)
        .map(directory::resolve)
        .flatMap(path -> Files.isDirectory(path) ? children(path).stream() : Stream.of(path))
        .flatMap(file -> value(file).map(value -> file + "\t" + value + "\n").stream())
        .collect(Collectors.joining());
  }
}
