package io.verbena.connectx.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The programs and the data that judge the decoders. */
public final class Outside {
  public static final Path MODULE = Path.of(System.getProperty("verbena.root"), "diagnostics");

  private Outside() {}

  /** A file of other people's data. The test is skipped without it. */
  public static Path shared(String name) {
    Path file = MODULE.resolve("../../shared/data").resolve(name);
    assumeTrue(Files.exists(file), "there is no " + file);
    return file;
  }

  /** Runs a program that must succeed, and returns its standard output. */
  public static String run(Object... command) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(Stream.of(command).map(Object::toString).toList())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as("%s: %s", command[0], output).isZero();
    return output;
  }
}
