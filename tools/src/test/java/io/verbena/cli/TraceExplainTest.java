package io.verbena.cli;

import static io.verbena.verbs.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.verbena.verbs.CompletionStatus.REMOTE_INVALID_REQUEST;
import static io.verbena.verbs.CompletionStatus.RETRY_EXCEEDED;
import static io.verbena.verbs.CompletionStatus.RNR_RETRY_EXCEEDED;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sim.Faults;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Listener;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.RejectedException;
import java.net.ConnectException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures are staged on real devices, and judged from the packets alone, as each end saw them. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class TraceExplainTest {
  private interface Scene {
    void play(TracedNetwork stage) throws Exception;
  }

  @Parameter private boolean selectiveRepeat;
  @TempDir private Path directory;
  private Path atClient;
  private Path atServer;

  private void play(Scene scene) throws Exception {
    try (TracedNetwork stage = new TracedNetwork(selectiveRepeat)) {
      atClient = stage.capture(stage.client, directory.resolve("client.pcap"));
      atServer = stage.capture(stage.server, directory.resolve("server.pcap"));
      scene.play(stage);
    }
  }

  /** Demands that the explanation has this one cause, and these words. */
  static void assertExplained(Path trace, String cause, String... words) {
    String text = Outcome.of("trace --explain " + trace).out();
    assertThat(causesIn(text)).as(text).containsOnly(cause);
    assertThat(text.replaceAll("\\s+", " ")).contains(words);
  }

  static List<String> causes(Path trace) {
    return causesIn(Outcome.of("trace --explain " + trace).out());
  }

  private static List<String> causesIn(String text) {
    return Pattern.compile("(?m)^  (note|warning|error): ([^,\\n]+)")
        .matcher(text)
        .results()
        .map(finding -> finding.group(1) + " " + finding.group(2))
        .toList();
  }

  private void assertExplainedAtBothEnds(String cause, String... words) {
    assertExplained(atClient, cause, words);
    assertExplained(atServer, cause, words);
  }

  private static void everything(TracedNetwork stage) throws InterruptedException {
    for (int bytes : new int[] {1, 1024, 5000, TracedNetwork.BYTES}) {
      stage.server.receive(bytes);
      stage.expect(
          SUCCESS,
          stage.write(bytes),
          stage.read(bytes),
          stage.send(bytes),
          stage.add(0),
          stage.read(bytes));
    }
  }

  @Test
  void healthyTrafficHasNoFinding() throws Exception {
    play(stage -> everything(stage.connect()));
    for (Path capture : List.of(atClient, atServer)) {
      assertThat(causes(capture)).isEmpty();
      assertThat(Outcome.of("trace --explain " + capture).out())
          .contains("All is well on 1 connection.")
          .doesNotContain("sent again");
    }
  }

  @Test
  void loss() throws Exception {
    play(
        stage -> {
          stage.connect().network.setFaults(new Faults().loss(0.03));
          everything(stage);
        });
    assertExplainedAtBothEnds("warning loss", "sent again");
  }

  @Test
  void aLostReadResponse() throws Exception {
    play(
        stage -> {
          stage.connect().network.setFaults(new Faults().loss(0.05));
          stage.expect(SUCCESS, stage.read(TracedNetwork.BYTES));
        });
    assertExplainedAtBothEnds("warning loss", "sent again");
  }

  @Test
  void noReceivePosted() throws Exception {
    play(stage -> stage.connect().expect(RNR_RETRY_EXCEEDED, stage.send(3000)));
    assertExplainedAtBothEnds("error RNR", "RNR, 4 times", "10.0.0.2 had no receive", "0.64 ms");
  }

  @Test
  void aReceivePostedLate() throws Exception {
    play(
        stage -> {
          stage
              .connect()
              .network
              .fork(
                  () -> {
                    stage.network.sleep(Duration.ofMillis(1));
                    stage.server.receive(8);
                  });
          stage.expect(SUCCESS, stage.send(8));
        });
    assertExplainedAtBothEnds("warning RNR", "had no receive");
  }

  @Test
  void aBadKey() throws Exception {
    play(
        stage ->
            stage.connect().expect(REMOTE_ACCESS_ERROR, stage.send(3000).write(0x1000, 0xBAD)));
    assertExplainedAtBothEnds("error bad key", "3,000 bytes at 0x1000 with rkey 0xbad");
  }

  @ParameterizedTest
  @EnumSource(names = {"MTU_512", "MTU_4096"})
  void pathMtusThatDiffer(Mtu mtu) throws Exception {
    play(
        stage -> {
          stage.client.mtu = mtu;
          stage.connect().expect(REMOTE_INVALID_REQUEST, stage.write(10_000));
        });
    assertExplainedAtBothEnds("error MTU mismatch", mtu + " bytes", "same path_mtu");
  }

  @Test
  void aReceiveThatIsTooShort() throws Exception {
    play(
        stage -> {
          stage.connect().server.receive(2000);
          stage.expect(REMOTE_INVALID_REQUEST, stage.send(5000));
        });
    assertExplainedAtBothEnds("error invalid request", "the receive is shorter than the message.");
  }

  @Test
  void aMisalignedAtomic() throws Exception {
    play(stage -> stage.connect().expect(REMOTE_INVALID_REQUEST, stage.add(4)));
    assertExplainedAtBothEnds("error invalid request", "is not a multiple of 8");
  }

  @ParameterizedTest
  @ValueSource(ints = {0xFF_0000, 5000})
  void firstPsnsThatDiffer(int expected) throws Exception {
    play(
        stage -> {
          stage.server.expectedPsn = expected;
          stage.connect().expect(RETRY_EXCEEDED, stage.write(8));
        });
    assertExplainedAtBothEnds("error PSN mismatch", "expects PSN " + expected);
  }

  @Test
  void aWrongQueuePairNumber() throws Exception {
    play(
        stage -> {
          stage.client.peerNumberError = 1;
          stage.connect().expect(RETRY_EXCEEDED, stage.write(8));
        });
    assertExplainedAtBothEnds("error no answer", "8 times", "Check that QP");
  }

  @Test
  void aPeerThatIsCutOff() throws Exception {
    play(
        stage -> {
          stage.connect().expect(SUCCESS, stage.write(8));
          stage.network.partition(stage.client.device, stage.server.device);
          stage.expect(RETRY_EXCEEDED, stage.write(5000));
        });
    assertExplained(atClient, "error no answer", "had been answered before");
  }

  @Test
  void damageOnTheWay() throws Exception {
    play(
        stage -> {
          stage.connect().network.setFaults(new Faults().corruption(0.15));
          stage.expect(SUCCESS, stage.write(TracedNetwork.BYTES));
          assertThat(stage.server.device.counter(Counter.DROPPED_BAD_ICRC)).isPositive();
        });
    assertThat(causes(atServer)).first().isEqualTo("warning bad ICRC");
  }

  @Test
  void aProgramThatRejects() throws Exception {
    play(
        stage -> {
          Listener listener = stage.server.device.listen(TracedNetwork.PORT);
          stage.network.fork(
              () ->
                  listener
                      .nextRequest(Duration.ofMinutes(1))
                      .orElseThrow()
                      .reject("full".getBytes(UTF_8)));
          assertThatThrownBy(() -> stage.client.device.connect(stage.serverAddress()))
              .isInstanceOf(RejectedException.class);
        });
    assertExplainedAtBothEnds("error rejected", "port 7471", "its program said no", "'full'");
  }

  @Test
  void nobodyListening() throws Exception {
    play(
        stage -> {
          assertThatThrownBy(() -> stage.client.device.connect(stage.serverAddress()))
              .isInstanceOf(RejectedException.class);
          assertThatThrownBy(
                  () -> stage.client.device.lookUp(stage.serverAddress(), new ConnectOptions()))
              .isInstanceOf(RejectedException.class);
        });
    assertExplainedAtBothEnds("error rejected", "connection: nothing listens", "look-up: nothing");
  }

  @Test
  void aHostThatIsNotThere() throws Exception {
    play(
        stage -> {
          stage.network.partition(stage.client.device, stage.server.device);
          assertThatThrownBy(() -> stage.client.device.connect(stage.serverAddress()))
              .isInstanceOf(ConnectException.class);
        });
    assertExplained(atClient, "error no answer", "asked for port 7471", "10.0.0.2 never answered");
  }
}
