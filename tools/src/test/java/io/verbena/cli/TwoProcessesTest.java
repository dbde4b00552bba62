package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A listener in a JVM of its own, on this host. */
class TwoProcessesTest {
  @TempDir private Path directory;
  private Running listener;
  private String there;

  @BeforeEach
  void listen() throws IOException {
    listener = Running.verbena(directory, "perf --listen --address 127.0.0.1 --udp-port 0");
    String port = listener.awaitErr("port 18515").replaceAll("(?s).*UDP port (\\d+).*", "$1");
    there = " 127.0.0.1 --udp-port " + port;
  }

  @AfterEach
  void stop() {
    listener.close();
  }

  @Test
  void oneClientIsServedAfterAnotherUntilASignal() throws IOException {
    for (String operation : List.of("write", "read", "send", "atomic")) {
      Outcome outcome =
          Outcome.of("perf " + operation + there + " --verify --json --warmup 0 --seconds 0.05");
      assertThat(outcome.json()).containsEntry("verified", "true");
      listener.awaitErr("served " + operation);
    }

    listener.process().destroy();
    Outcome end = listener.finish();
    assertThat(end.status()).isEqualTo(143);
    assertThat(end.out()).isEmpty();
    assertThat(end.complaints()).hasLineCount(5);
  }

  @Test
  void aKilledListenerIsAnErrorAndNotAHang() throws IOException {
    listener.close();
    Outcome outcome = Outcome.of("perf write" + there);

    assertThat(outcome.complaints()).contains("127.0.0.1", "verbena perf --listen").hasLineCount(1);
    assertThat(outcome.status()).isEqualTo(1);
  }
}
