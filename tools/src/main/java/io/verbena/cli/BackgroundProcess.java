package io.verbena.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Puts a command in the background. A JVM cannot fork, so it starts itself again in a new session,
 * and waits for one line from there: empty once the daemon is serving, or else why it is not.
 */
final class BackgroundProcess {
  private static final String MARK = "VERBENA_IN_BACKGROUND";

  private BackgroundProcess() {}

  static boolean isDaemon() {
    return System.getenv(MARK) != null;
  }

  /** Returns the daemon's process ID. What its JVM has to say goes to {@code log}. */
  static long start(Path log) throws IOException {
    List<String> command = new ArrayList<>(List.of("setsid"));
    String line = new String(Files.readAllBytes(Path.of("/proc/self/cmdline")), UTF_8);
    command.addAll(List.of(line.substring(0, line.length() - 1).split("\0", -1)));
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectInput(new File("/dev/null"))
            .redirectError(Redirect.appendTo(log.toFile()));
    builder.environment().put(MARK, "1");
    Process daemon = builder.start();
    try (BufferedReader verdict = daemon.inputReader(UTF_8)) {
      String failure = verdict.readLine();
      if (failure == null || !failure.isEmpty()) {
        throw new IOException(failure == null ? "The daemon ended at once. See " + log : failure);
      }
    }
    return daemon.pid();
  }

  /** Tells the process that started us, if one waits. An empty line means success. */
  static void report(String failure) {
    if (isDaemon()) {
      System.out.println(failure);
    }
  }
}
