package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ObserveOptionsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "perf write --metrics 70000 | Use a port up to 65535",
        "perf write --metrics ::1:9464 | [::1]:9464",
        "perf write --metrics localhost | Use a port",
        "perf write --record-payloads | need --record DIR",
        "perf write --record= | needs the name of a directory",
        "perf write --record x --record-limit 1M | from 64MiB",
        "top --interval 0 | 0.1 or more"
      })
  void aMistakeIsNamed(String arguments, String message) {
    Outcome outcome = Outcome.of(arguments);

    assertThat(outcome.err()).contains(message).hasLineCount(1);
    assertThat(outcome.status()).isEqualTo(2);
  }

  @Test
  void aTakenPortAndAFileInTheWayAreErrors(@TempDir Path directory) throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThat(Outcome.of("perf write --metrics " + taken.getLocalPort()).err())
          .startsWith("verbena: Cannot serve metrics on " + taken.getLocalPort());
    }
    Path file = Files.writeString(directory.resolve("file"), "mine");
    assertThat(Outcome.of("perf write --record " + file).err()).contains("is a file");
    assertThat(file).hasContent("mine");
  }
}
