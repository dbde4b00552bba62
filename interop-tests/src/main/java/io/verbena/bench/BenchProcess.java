package io.verbena.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;

/** A running program. Its output goes to a file, so that reading it takes no core from it. */
final class BenchProcess implements AutoCloseable {
  private static final Duration START_UP = Duration.ofMinutes(2);
  private static final Duration GLANCE = Duration.ofMillis(20);

  private final List<String> command;
  private final Path output;
  private final Process process;

  BenchProcess(List<String> command) throws IOException {
    this.command = command;
    output = Files.createTempFile("verbena-bench", ".log");
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
  }

  long pid() {
    return process.pid();
  }

  String output() throws IOException {
    return Files.readString(output);
  }

  void awaitOutput(String text) throws IOException, InterruptedException {
    long giveUp = System.nanoTime() + START_UP.toNanos();
    while (!output().contains(text)) {
      if (process.waitFor(GLANCE) || System.nanoTime() - giveUp > 0) {
        throw failure("did not get ready");
      }
    }
  }

  /** Returns this process once it has printed the text, and ends a process that never does. */
  BenchProcess ready(String text) throws IOException, InterruptedException {
    try {
      awaitOutput(text);
      return this;
    } catch (IOException | InterruptedException e) {
      close();
      throw e;
    }
  }

  /** Returns the exit status, once the process has ended. */
  OptionalInt status() {
    return process.isAlive() ? OptionalInt.empty() : OptionalInt.of(process.exitValue());
  }

  void requireRunning() throws IOException {
    if (!process.isAlive()) {
      throw failure("ended early, with status " + process.exitValue());
    }
  }

  void awaitEnd(Duration limit) throws IOException, InterruptedException {
    if (!process.waitFor(limit)) {
      throw failure("did not end in " + limit.toSeconds() + " s");
    }
  }

  String awaitSuccess(Duration limit) throws IOException, InterruptedException {
    awaitEnd(limit);
    if (process.exitValue() != 0) {
      throw failure("ended with status " + process.exitValue());
    }
    return output();
  }

  private IOException failure(String what) throws IOException {
    return new IOException("`%s` %s:%n%s".formatted(String.join(" ", command), what, output()));
  }

  /** Ends the process and waits for it, since the next trial needs the core and the port. */
  @Override
  public void close() throws IOException {
    process.destroy(); // A daemon removes its files.
    process.onExit().completeOnTimeout(process, 5, TimeUnit.SECONDS).join();
    process.destroyForcibly().onExit().join();
    Files.delete(output);
  }
}
