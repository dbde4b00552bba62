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
    var build = new ProcessBuilder(ROOT.resolve("verbena").toString(), "--classpath");
    return Path.of(Child.run(build, Duration.ofMinutes(10)).strip()).getParent();
  }

  /** Builds the command and copies it, with the sources by which it knows its build is current. */
  static Path install(Stage stage) throws IOException {
    jars();

    List<String> parts = new ArrayList<>(List.of("pom.xml", ".mvn", "tools/target/launcher"));
    try (DirectoryStream<Path> modules =
        Files.newDirectoryStream(ROOT, path -> Files.exists(path.resolve("pom.xml")))) {
      for (Path module : modules) {
        parts.add(module.getFileName() + "/pom.xml");
        parts.add(module.getFileName() + "/src/main");
      }
    }
    for (String part : parts) {
      if (Files.exists(ROOT.resolve(part))) {
        stage.copy(ROOT.resolve(part), part);
      }
    }
    return stage.copy(ROOT.resolve("verbena"), "verbena");
  }
}
