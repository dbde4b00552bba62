package io.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The examples as the manual runs them. */
class RunTest {
  private static final Path EXAMPLES = Path.of(System.getProperty("verbena.root"), "examples");

  private static String run(String... words) throws Exception {
    List<String> command =
        Stream.concat(Stream.of(EXAMPLES.resolve("run").toString()), Stream.of(words)).toList();
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).isZero();
    return output.strip();
  }

  @Test
  @Tag("outside")
  void eachRunsWithOneCommand(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("a file"), "hello");

    assertThat(run("KeyValue")).isEqualTo("greeting = hello over RDMA");
    assertThat(run("FileCopy", "local", file.toString(), file + " too"))
        .isEqualTo("Copied 5 bytes");
    assertThat(Path.of(file + " too")).hasContent("hello");
  }

  @Test
  @Tag("outside")
  void theNettyExamplesNeedNoOption() throws Exception {
    assertThat(run("HttpHello")).isEqualTo("Hello, /world, over RDMA");
    assertThat(run("GrpcHello")).isEqualTo("Hello, world, over RDMA");
  }

  @ParameterizedTest
  @ValueSource(strings = {"KeyValue", "FileCopy"})
  void eachUsesOnlyThePublicApi(String name) throws IOException {
    assertThat(
            Files.readString(
                EXAMPLES.resolve("src/main/java/io/verbena/examples/" + name + ".java")))
        .contains("io.verbena.verbs.")
        .doesNotContainPattern("io\\.verbena\\.(?!verbs\\.|examples;)");
  }
}
