package io.verbena.interop.testbed;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The project that is under test. */
public final class Checkout {
  public static final Path ROOT =
      Path.of(System.getProperty("verbena.root", "..")).toAbsolutePath();
  public static final Path MODULE = ROOT.resolve("interop-tests");

  private Checkout() {}

  /** Builds the command, and returns the directory of its jars. */
  static Path jars() {
    return jars(ROOT);
  }

  private static Path jars(Path root) {
    var build = new ProcessBuilder(root.resolve("verbena").toString(), "--classpath");
    return Path.of(ChildProcess.run(build, Duration.ofMinutes(10)).strip()).getParent();
  }

  /** Builds the command and copies it, with the sources by which it knows its build is current. */
  static Path install(WorldReadableDirectory files) throws IOException {
    return install(ROOT, files);
  }

  /** Installs the command of another tree, such as a {@link Release}'s. */
  static Path install(Path root, WorldReadableDirectory files) throws IOException {
    jars(root);

    List<String> parts = new ArrayList<>(List.of("pom.xml", ".mvn", "tools/target/launcher"));
    try (DirectoryStream<Path> modules =
        Files.newDirectoryStream(root, path -> Files.exists(path.resolve("pom.xml")))) {
      for (Path module : modules) {
        parts.add(module.getFileName() + "/pom.xml");
        parts.add(module.getFileName() + "/src/main");
      }
    }
    for (String part : parts) {
      if (Files.exists(root.resolve(part))) {
        files.copy(root.resolve(part), part);
      }
    }
    return files.copy(root.resolve("verbena"), "verbena");
  }
}
