package io.verbena.cli;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The real scripts in a tiny project, on a host whose JDKs and Maven only say how they were run.
 */
final class FakeCheckout {
  private static final List<String> SCRIPTS =
      List.of(
          "verbena",
          "check",
          ".ci/debian.sh",
          "tools/src/main/sh/toolchain.sh",
          "tools/src/main/sh/launch.sh");
  private static final String SYSTEM_PROGRAMS =
      "bash cat cksum dirname find grep head ln mkdir mv ps readlink rm setpriv sleep sort tar";

  private final Path host;

  FakeCheckout(Path directory) throws IOException {
    host = directory.toRealPath();
    for (String script : SCRIPTS) {
      Files.createDirectories(path("my project/" + script).getParent());
      Files.copy(Running.ROOT.resolve(script), path("my project/" + script), COPY_ATTRIBUTES);
    }
    for (String file : List.of("pom.xml", ".mvn/jvm.config", "tools/pom.xml", "tools/src/main/A")) {
      write("my project/" + file, "");
    }
    Files.createDirectories(path("bin"));
    for (String name : SYSTEM_PROGRAMS.split(" ", -1)) {
      for (String place : System.getenv("PATH").split(File.pathSeparator, -1)) {
        if (Files.isExecutable(Path.of(place, name)) && !Files.exists(path("bin/" + name))) {
          Files.createSymbolicLink(path("bin/" + name), Path.of(place, name));
        }
      }
    }
    jdk("jdks/a-17", "17.0.15");
    jdk("jdks/b-25", "25.0.1");
    maven("");
  }

  Path path(String name) {
    return host.resolve(name);
  }

  void write(String name, String text) throws IOException {
    Files.createDirectories(path(name).getParent());
    Files.writeString(path(name), text);
  }

  void program(String name, String body) throws IOException {
    write(name, "#!/usr/bin/env bash\n" + body + "\n");
    Files.setPosixFilePermissions(path(name), PosixFilePermissions.fromString("rwxr-xr-x"));
  }

  /** Its java prints its home, its process ID and its arguments, a line each. */
  void jdk(String home, String version) throws IOException {
    write(home + "/release", "IMPLEMENTOR=\"Test\"\nJAVA_VERSION=\"" + version + "\"\n");
    program(home + "/bin/javac", "");
    program(home + "/bin/java", "printf '%s\\n' " + home + " $$ \"$@\"; exit ${JAVA_STATUS:-0}");
  }

  /** Maven notes its arguments, runs {@code body}, and leaves a directory of jars. */
  void maven(String body) throws IOException {
    program(
        "bin/mvn",
        "echo \"$*\" >>'%s'; echo chatter\n%s\nmkdir -p tools/target/lib"
            .formatted(path("maven-runs"), body));
  }

  List<String> mavenRuns() throws IOException {
    return Files.exists(path("maven-runs")) ? Files.readAllLines(path("maven-runs")) : List.of();
  }

  Running start(Map<String, String> environment, String program, String... arguments)
      throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            Stream.concat(Stream.of(path(program).toString()), Stream.of(arguments)).toList());
    builder.directory(host.toFile()).environment().clear();
    builder.environment().put("PATH", path("bin").toString());
    builder.environment().put("VERBENA_JDK_DIRS", path("jdks").toString());
    builder.environment().putAll(environment);
    return Running.start(builder, host);
  }

  /** Runs a script of the project as a user who owns none of it. Only root can. */
  Outcome runAsNobody(Map<String, String> environment, String script) throws IOException {
    Files.setPosixFilePermissions(host, PosixFilePermissions.fromString("rwxr-xr-x"));
    String command = path("my project/" + script).toString();
    return start(
            environment, "bin/setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", command)
        .finish();
  }
}
