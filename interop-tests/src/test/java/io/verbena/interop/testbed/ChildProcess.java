package io.verbena.interop.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.awaitility.core.ConditionTimeoutException;

/** A program that a test started. Every wait has a limit, and a failure shows what it printed. */
final class ChildProcess implements AutoCloseable {
  private static final Duration GRACE = Duration.ofSeconds(15);

  private final String name;
  private final Path log;
  private final Process process;
  private ChildProcess needed;

  /** Standard error goes to the log, and standard output too if the builder merges the two. */
  ChildProcess(String name, ProcessBuilder builder) {
    this.name = name;
    try {
      log = Files.createTempFile("verbena-child", ".log");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (builder.redirectErrorStream()) {
      builder.redirectOutput(log.toFile());
    }
    try {
      process = builder.redirectError(log.toFile()).start();
    } catch (IOException e) {
      log.toFile().delete();
      throw new AssertionError("Cannot start " + name + ". ./check installs what tests need.", e);
    }
  }

  /** Runs a program that must succeed, and returns its standard output. */
  static String run(List<String> command) {
    return run(new ProcessBuilder(command), Duration.ofMinutes(2));
  }

  static String run(ProcessBuilder builder, Duration limit) {
    try (ChildProcess child = new ChildProcess(String.join(" ", builder.command()), builder)) {
      String output =
          child.within(
              limit, () -> new String(child.process.getInputStream().readAllBytes(), UTF_8));
      child.finish();
      return output;
    }
  }

  long pid() {
    return process.pid();
  }

  /** Writes a line and reads one. */
  String exchange(String line, Duration limit) {
    String reply =
        within(
            limit,
            () -> {
              process.outputWriter(UTF_8).append(line).append('\n').flush();
              return process.inputReader(UTF_8).readLine();
            });
    if (reply == null) {
      throw failure("ended without an answer", null);
    }
    return reply;
  }

  /** Waits until the program says that it is ready, and closes it if it never does. */
  void awaitLog(String text, Duration limit) {
    try {
      await().atMost(limit).until(() -> !isAlive() || log().contains(text));
      if (!log().contains(text)) {
        throw failure("ended with status " + process.exitValue(), null);
      }
    } catch (ConditionTimeoutException e) {
      throw failure("was not ready in " + limit.toSeconds() + " s", e);
    } finally {
      if (!log().contains(text)) {
        close();
      }
    }
  }

  /** Ends this program when {@code other} ends, and has failures show the other's last words. */
  ChildProcess dependingOn(ChildProcess other) {
    needed = other;
    var _ = other.process.onExit().thenRun(process.toHandle()::destroy);
    return this;
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Waits for the program's end. One that outlasts the limit is killed. */
  ProcessResult awaitEnd(Duration limit) {
    process.onExit().completeOnTimeout(process, limit.toMillis(), TimeUnit.MILLISECONDS).join();
    if (isAlive()) {
      kill();
      return new ProcessResult(ProcessResult.TIMED_OUT, log());
    }
    return new ProcessResult(process.exitValue(), log());
  }

  /** Sends SIGKILL. */
  void kill() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  /** Ends the program's input, and demands that it then succeeds. */
  void finish() {
    int status =
        within(
            GRACE,
            () -> {
              process.getOutputStream().close();
              return process.waitFor();
            });
    if (status != 0) {
      throw failure("ended with status " + status, null);
    }
  }

  String log() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  long logLength() {
    return log.toFile().length();
  }

  /** Pipes have no timeouts, so the work runs on another thread, and ends with the program. */
  private <T> T within(Duration limit, Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread.ofPlatform().daemon().start(task);
    try {
      return task.get(limit.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      stop();
      throw failure("did not answer in " + limit.toSeconds() + " s", e);
    } catch (ExecutionException e) {
      throw failure("cannot be reached", e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure("was still awaited", e);
    }
  }

  private AssertionError failure(String what, Throwable cause) {
    if (needed != null && !needed.isAlive()) {
      return needed.failure("ended under " + name, cause);
    }
    return new AssertionError(name + " " + what + ". It printed:\n" + log(), cause);
  }

  /** Signals through the handle: {@link Process#destroy} would wait for a blocked writer. */
  private void stop() {
    process.toHandle().destroy();
    process.onExit().completeOnTimeout(process, GRACE.toSeconds(), TimeUnit.SECONDS).join();
    kill();
  }

  @Override
  public void close() {
    stop();
    log.toFile().delete();
  }
}
