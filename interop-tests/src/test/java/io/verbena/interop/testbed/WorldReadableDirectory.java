package io.verbena.interop.testbed;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A directory that any user can read, unlike root's home or the checkout. */
final class WorldReadableDirectory implements AutoCloseable {
  private final Path directory;

  WorldReadableDirectory() throws IOException {
    directory = Files.createTempDirectory("verbena-interop");
    publish(directory);
  }

  Path directory() {
    return directory;
  }

  /** Copies this JVM's class path here, and returns the copy's. */
  String copyClassPath() throws IOException {
    List<String> copies = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      Path source = Path.of(entry);
      if (!entry.isEmpty() && Files.exists(source)) {
        copies.add(copy(source, copies.size() + "-" + source.getFileName()).toString());
      }
    }
    return String.join(File.pathSeparator, copies);
  }

  /** Copies a file or a tree here. */
  Path copy(Path source, String name) throws IOException {
    Path target = directory.resolve(name);
    Files.createDirectories(target.getParent());
    for (Path above = target.getParent(); !above.equals(directory); above = above.getParent()) {
      publish(above);
    }
    try (Stream<Path> tree = Files.walk(source)) {
      for (Path path : tree.toList()) {
        publish(Files.copy(path, target.resolve(source.relativize(path))));
      }
    }
    return target;
  }

  void write(String name, String text) throws IOException {
    publish(Files.writeString(directory.resolve(name), text));
  }

  private static void publish(Path path) throws IOException {
    Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  @Override
  public void close() {
    try (Stream<Path> tree = Files.walk(directory)) {
      for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
