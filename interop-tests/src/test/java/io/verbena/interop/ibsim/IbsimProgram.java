package io.verbena.interop.ibsim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionTimeoutException;

/** A program that a test started. Every wait has a limit, and a failure shows what it printed. */
public final class IbsimProgram implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int SHOWN = 6000;

  private final String name;
  private final Path log;
  private final Process process;

  /** Standard error goes to {@code errors}, which may be the log itself. */
  IbsimProgram(ProcessBuilder builder, Path log, Path errors) {
    name = String.join(" ", builder.command());
    this.log = log;
    builder.redirectOutput(log.toFile());
    try {
      process =
          (errors.equals(log)
                  ? builder.redirectErrorStream(true)
                  : builder.redirectError(errors.toFile()))
              .start();
    } catch (IOException e) {
      throw new AssertionError("Cannot start " + name + ". ./check installs what tests need.", e);
    }
  }

  public long pid() {
    return process.pid();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** All that it has printed so far. */
  public String log() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** How often it has printed this. */
  public int count(String text) {
    return (int) Pattern.compile(text, Pattern.LITERAL).matcher(log()).results().count();
  }

  public IbsimProgram awaitLog(String text) {
    return awaitLog(text, 1);
  }

  public IbsimProgram awaitLog(String text, int times) {
    waitUntil(() -> !isAlive() || count(text) >= times, "did not print " + text);
    if (count(text) < times) {
      throw failure("ended with status " + process.exitValue() + " before it printed " + text);
    }
    return this;
  }

  /** Waits for the end, and returns the exit status. */
  public int awaitExit() {
    waitUntil(() -> !isAlive(), "did not end");
    return process.exitValue();
  }

  /** Waits for the end, demands success, and returns what it printed. */
  public String finish() {
    if (awaitExit() != 0) {
      throw failure("ended with status " + process.exitValue());
    }
    return log();
  }

  /** Sends a signal, named as {@code kill -s} takes it. */
  public void signal(String signal) {
    Path output = log.resolveSibling(log.getFileName() + ".kill");
    new IbsimProgram(
            new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + pid()), output, output)
        .finish();
  }

  /** Asks it to end, and returns the exit status. */
  public int stop() {
    process.toHandle().destroy();
    return awaitExit();
  }

  /** Ends it with SIGKILL. */
  public void kill() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  void writeLine(String line) {
    try {
      process.outputWriter(UTF_8).append(line).append('\n').flush();
    } catch (IOException e) {
      throw failure("takes no input: " + e);
    }
  }

  private void waitUntil(Callable<Boolean> condition, String otherwise) {
    try {
      await().pollInterval(Duration.ofMillis(10)).atMost(PATIENCE).until(condition);
    } catch (ConditionTimeoutException _) {
      throw failure(otherwise);
    }
  }

  private AssertionError failure(String what) {
    String text = log();
    return new AssertionError(
        "%s %s. It printed:%n%s"
            .formatted(name, what, text.substring(Math.max(0, text.length() - SHOWN))));
  }

  @Override
  public void close() {
    kill();
  }
}
