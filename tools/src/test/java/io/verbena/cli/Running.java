package io.verbena.cli;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A process whose output is kept in files. */
record Running(Process process, Path out, Path err) implements AutoCloseable {
  static final Path ROOT = Path.of(System.getProperty("verbena.root"));

  private static final Duration PATIENCE = Duration.ofMinutes(4);

  static Running start(ProcessBuilder builder, Path directory) throws IOException {
    Path out = Files.createTempFile(directory, "out", "");
    Path err = Files.createTempFile(directory, "err", "");
    return new Running(
        builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start(), out, err);
  }

  /** Runs {@code verbena} in a JVM of its own. */
  static Running verbena(Path directory, String arguments, String... jvmOptions)
      throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of(jvmOptions));
    command.add("@" + ROOT.resolve("tools/src/main/sh/recorder.flags"));
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp"));
    command.addAll(List.of(System.getProperty("java.class.path"), Verbena.class.getName()));
    command.addAll(List.of(arguments.split(" ")));
    return start(new ProcessBuilder(command), directory);
  }

  /** Waits for a text on standard error, and returns all that is there. */
  String awaitErr(String text) {
    return await().atMost(PATIENCE).until(() -> Files.readString(err), all -> all.contains(text));
  }

  Outcome finish() throws IOException {
    try (Running _ = this) {
      await().atMost(PATIENCE).pollInterval(Duration.ofMillis(10)).until(() -> !process.isAlive());
      return new Outcome(process.exitValue(), Files.readString(out), Files.readString(err));
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
