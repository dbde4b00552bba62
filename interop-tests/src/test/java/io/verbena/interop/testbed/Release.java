package io.verbena.interop.testbed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A commit that was released, as {@code interop-tests/released-commits} lists it. */
public record Release(String commit) {
  /** Names {@link #all} for a {@code MethodSource}. */
  public static final String ALL = "io.verbena.interop.testbed.Release#all";

  private static final int NOT_IN_HISTORY = 3;

  public static List<Release> all() throws IOException {
    return Files.readAllLines(Checkout.MODULE.resolve("released-commits")).stream()
        .filter(line -> !line.isBlank() && !line.startsWith("#"))
        .map(Release::new)
        .toList();
  }

  /**
   * Returns the release's sources with its built command, which only the first call has to build.
   * The calling test skips in a checkout that lacks the history.
   */
  public Path tree() {
    var builder =
        new ProcessBuilder(Checkout.MODULE.resolve("bin/build-commit").toString(), commit);
    builder
        .redirectErrorStream(true)
        .environment()
        .put("JAVA_HOME", System.getProperty("java.home"));
    try (ChildProcess child = new ChildProcess("build-commit " + commit, builder)) {
      ProcessResult outcome = child.awaitEnd(Duration.ofMinutes(10));
      assumeFalse(outcome.status() == NOT_IN_HISTORY, outcome.output());
      assertThat(outcome.status()).as(outcome.output()).isZero();
      return Path.of(outcome.output().lines().toList().getLast());
    }
  }
}
