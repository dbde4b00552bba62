package io.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Psn;
import io.verbena.record.RecordingEntry;
import io.verbena.record.RecordingReader;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A busy {@code perf} in a JVM of its own, seen from outside. */
@Tag("outside")
class ObservedProcessTest {
  private static final String PERF = "perf write --address 127.0.0.1 --udp-port 0 --warmup 0";
  private static final int BTH = 14 + 20 + 8;

  @TempDir private Path directory;

  /** Checks that the WRITEs have every PSN, and that nothing is marked as missing. */
  private static final class Writes {
    private long count;
    private int next = -1;

    /** Reads all that there is, or until it has seen {@code most} packets. */
    long read(RecordingReader recording, long most) throws IOException {
      for (RecordingEntry entry; count < most && (entry = recording.next()) != null; ) {
        assertThat(entry).isNotInstanceOf(RecordingEntry.Gap.class);
        if (entry instanceof RecordingEntry.Packet(CapturedFrame frame, boolean sent) && sent) {
          add(new Bth().wrap(frame.bytes(), BTH));
        }
      }
      return count;
    }

    private void add(Bth bth) {
      Opcode opcode = Opcode.of(bth.opcode());
      if (opcode.operation().kind() == Operation.Kind.WRITE) {
        int ahead = next < 0 ? 0 : Psn.distance(bth.psn(), next);
        assertThat(ahead).as("PSNs left out").isNotPositive();
        if (ahead == 0) {
          next = Psn.add(bth.psn(), 1);
          count++;
        }
      }
    }
  }

  @Test
  void aRecordingCanBeFollowedAndIsWholeAfterKill9() throws IOException {
    Path path = directory.resolve("recording");
    Writes followed = new Writes();
    try (Running perf =
        Running.verbena(directory, PERF + " --seconds 240 --latency --size 16K --record " + path)) {
      await().atMost(Duration.ofMinutes(2)).until(() -> Files.exists(path.resolve("lock")));
      try (RecordingReader follower = RecordingReader.open(path)) {
        await().atMost(Duration.ofMinutes(2)).until(() -> followed.read(follower, 5_000) >= 5_000);
        assertThat(Outcome.of(PERF + " --record " + path).err()).contains("Another process");
        perf.close();
        assertThat(perf.process().exitValue()).isEqualTo(128 + 9);
        followed.read(follower, Long.MAX_VALUE);
      }
    }

    try (RecordingReader recording = RecordingReader.open(path)) {
      assertThat(new Writes().read(recording, Long.MAX_VALUE)).isEqualTo(followed.count);
      assertThat(Outcome.of(PERF + " --seconds 0.01 --record " + path).status()).isZero();
      assertThat(((RecordingEntry.Note) recording.next()).text())
          .startsWith("Recording `verbena perf`");
    }
  }

  @Test
  void promtoolAcceptsTheEndpointAndTopShowsTheQueuePairs() throws Exception {
    try (Running perf = Running.verbena(directory, PERF + " --seconds 240 --qps 2 --metrics 0")) {
      String url = perf.awaitErr("/metrics").replaceAll("(?s).*(http://\\S+).*", "$1");
      assertThat(url).startsWith("http://127.0.0.1:");
      Pattern busy = Pattern.compile("(?m)^verbena_round_trip_seconds_count\\S+ [1-9]\\d\\d");
      String text = await().atMost(Duration.ofMinutes(2)).until(() -> get(url), busy.asPredicate());

      assertThat(text)
          .containsPattern("verbena_bytes_total\\{device=\"client\",direction=\"sent\"} [1-9]")
          .contains("verbena_dropped_packets_total{device=\"client\",reason=\"bad_icrc\"} 0.0");
      Path scrape = Files.writeString(directory.resolve("scrape"), text);
      ProcessBuilder promtool =
          new ProcessBuilder("promtool", "check", "metrics").redirectInput(scrape.toFile());
      assertThat(Running.start(promtool, directory).finish()).isEqualTo(new Outcome(0, "", ""));
      assertThat(Outcome.of("top --once " + URI.create(url).getPort()).out())
          .containsPattern(
              "(?s)(client\\[\\d+] +0x\\w{6} +RC +RTS +127.0.0.1 +[\\d.]+ [kMG]b/s.*){2}");
    }
  }

  private static String get(String url) throws IOException {
    try (InputStream in = URI.create(url).toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    }
  }
}
