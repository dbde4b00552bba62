package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/**
 * A directory outside the checkout, which any user can read, for scripts that build. Unlike those
 * of a {@link Sandbox} they can reach Maven's repositories, so they must open no device.
 */
public final class BuildDirectory implements AutoCloseable {
  private final WorldReadableDirectory files = new WorldReadableDirectory();

  public BuildDirectory() throws IOException {}

  public Path path(String name) {
    return files.directory().resolve(name);
  }

  /** Runs a bash script here, with the checkout in {@code $ROOT}. It stops at the first failure. */
  public ProcessResult attempt(String script) {
    var builder = new ProcessBuilder("bash", "-euc", "umask 022; " + script);
    builder.directory(files.directory().toFile()).redirectErrorStream(true);
    builder.environment().put("ROOT", Checkout.ROOT.toString());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    try (ChildProcess child = new ChildProcess(script, builder)) {
      return child.awaitEnd(Duration.ofMinutes(15));
    }
  }

  /** Runs a script that must succeed, and returns what it printed. */
  public String run(String script) {
    ProcessResult outcome = attempt(script);
    assertThat(outcome.status()).as(outcome.output()).isZero();
    return outcome.output();
  }

  @Override
  public void close() {
    files.close();
  }
}
