package io.verbena.rc;

import static io.verbena.rc.Pair.MTU;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sim.Faults;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectiveRepeatTest {
  @AutoClose private Pair pair = new Pair();

  /** Loses a packet for each time that its operation and its place in the message are named. */
  private void lose(String... packets) {
    List<String> left = new ArrayList<>(List.of(packets));
    ScriptedPeer.tap(
        pair.network,
        packet -> !left.remove(packet.operation().kind() + " " + (packet.bth().psn() - 100)));
  }

  /** Connects, and uses the PSN before that of the first packet which can be named. */
  private void connectInStep() throws InterruptedException {
    pair.near.settings.psn = 99;
    pair.connect().near.qp.postSend(pair.request(Kind.WRITE, 8));
    pair.near.nextSuccess();
  }

  private void move(Kind kind, int packets) throws InterruptedException {
    End from = kind == Kind.READ ? pair.far : pair.near;
    End to = kind == Kind.READ ? pair.near : pair.far;
    byte[] data = from.fill(0, packets * MTU, 7);
    pair.far.receiveInto(0, 0, Pair.BYTES);
    pair.network.sleep(Duration.ofMillis(1));
    pair.near.qp.postSend(pair.request(kind, data.length));
    pair.near.nextSuccess();
    assertThat(to.bytes(0, data.length)).isEqualTo(data);
  }

  /** With no retry and no ACK timeout, nothing but selective repeat can repair a loss. */
  @ParameterizedTest
  @CsvSource({
    "WRITE, WRITE 3;WRITE 9, 2",
    "WRITE, WRITE 0, 1",
    "WRITE, WRITE 11, 1",
    "WRITE, WRITE 3;WRITE 3;WRITE 3, 3",
    "WRITE, ACKNOWLEDGE 11, 0",
    "WRITE, WRITE 3;REPORT 2;REPORT 2, 1",
    "SEND, SEND 0;SEND 4;SEND 11;SEND 11, 4",
    "READ, READ 0, 1",
    "READ, READ_RESPONSE 3;READ_RESPONSE 9, 4",
    "READ, READ_RESPONSE 11;READ 11, 3",
    "READ, READ_RESPONSE 0;READ_RESPONSE 0, 4"
  })
  void onlyWhatWasLostIsSentAgainAndNoRetryIsUsed(Kind kind, String lost, int again)
      throws Exception {
    pair.near.settings.retryCount = 0;
    pair.near.settings.timeout = 0;
    connectInStep();
    lose(lost.split(";"));
    move(kind, 12);
    assertThat(pair.count(Counter.RETRANSMITTED_PACKETS)).isEqualTo(again);
    assertThat(pair.count(Counter.SEQUENCE_NAKS_SENT)).isZero();
    assertThat(pair.network.now()).isLessThan(Duration.ofMillis(8));
  }

  @Test
  void readsThatWaitBehindALostRequestAreAnsweredOnce() throws Exception {
    connectInStep();
    lose("READ 0");
    move(Kind.READ, 64);
    assertThat(pair.count(Counter.HELD_PACKETS)).isEqualTo(3);
    assertThat(pair.count(Counter.RETRANSMITTED_PACKETS)).isEqualTo(1);
  }

  @Test
  void aConnectionsFirstPacketIsRecoveredWithNoRetryThoughNothingIsHeldBehindIt() throws Exception {
    pair.near.settings.retryCount = 0;
    pair.near.settings.timeout = 0;
    pair.connect();
    lose("WRITE 0");
    move(Kind.WRITE, 12);
    assertThat(pair.count(Counter.HELD_PACKETS)).isZero();
    assertThat(pair.count(Counter.RETRANSMITTED_PACKETS)).isEqualTo(12);
  }

  @Test
  void requestsFromBeforeAResetAreNotExecutedAfterIt() throws Exception {
    pair.connect();
    move(Kind.WRITE, 4);
    pair.far.qp.modify(QueuePairState.RESET);
    pair.far.connectTo(pair.near.path(), pair.near.qp.number(), 100);
    pair.far.qp.extensions(Duration.ofSeconds(1));
    pair.near.fill(0, 4 * MTU, 8);
    pair.near.qp.postSend(pair.request(Kind.WRITE, 4 * MTU));
    assertThat(pair.near.next().status()).isEqualTo(CompletionStatus.RETRY_EXCEEDED);

    pair.near.qp.modify(QueuePairState.RESET);
    pair.near.connectTo(pair.far.path(), pair.far.qp.number(), 100);
    move(Kind.WRITE, 4);
    move(Kind.WRITE, 4);
  }

  @Test
  void aPathThatLosesNothingSeesOnlyStandardPackets() throws Exception {
    pair.connect().stream(Kind.WRITE, 4);
    pair.stream(Kind.READ, 4);
    assertThat(pair.count(Counter.PROBES_SENT) + pair.count(Counter.REPORTS_SENT)).isZero();
  }

  @Test
  void anEndWithoutItMakesBothGoBack() throws Exception {
    pair.close();
    pair = new Pair(new DeviceOptions(), new DeviceOptions().selectiveRepeat(false)).connect();
    lose("WRITE 3");
    move(Kind.WRITE, 12);
    assertThat(pair.status().selectiveRepeat()).isFalse();
    assertThat(pair.count(Counter.SEQUENCE_NAKS_SENT)).isEqualTo(1);
    assertThat(pair.count(Counter.RETRANSMITTED_PACKETS)).isEqualTo(9);
  }

  @Test
  void aSendThatWaitsForItsReceiveIsNotNamedByAnEndWithoutIt() throws Exception {
    pair.close();
    List<CongestionControl> hpcc = List.of(CongestionControl.hpcc());
    pair =
        new Pair(
            new DeviceOptions().congestionControl(hpcc),
            new DeviceOptions().congestionControl(hpcc).selectiveRepeat(false));
    pair.network.setFaults(new Faults().bottleneck(1_000_000_000L, 1 << 20));
    Listener listener = pair.far.device.listen(7471);
    pair.network.fork(() -> listener.accept(new ConnectOptions()));
    pair.near.device.connect(
        pair.near.qp, End.addressOf(pair.far.device, 7471), new ConnectOptions());
    pair.network.join();
    pair.near.qp.extensions(Duration.ofSeconds(1));
    pair.near.qp.postSend(pair.request(Kind.WRITE, 8));
    pair.near.qp.postSend(pair.request(Kind.SEND, 8));
    pair.network.sleep(Duration.ofMillis(1));
    assertThat(pair.count(Counter.REPORTS_SENT)).isPositive();
    assertThat(pair.status().selectiveRepeat()).isFalse();
  }

  @Test
  void aResponderThatNeverAskedLearnsFromAProbeAndItsNakCostsNoRetry() throws Exception {
    pair.near.settings.retryCount = 0;
    pair.far.toInit();
    pair.far.toRtr(pair.near.path(), pair.near.qp.number(), 100);
    pair.near.connectTo(pair.far.path(), pair.far.qp.number(), 100);
    pair.near.qp.extensions(Duration.ofSeconds(1));
    lose("WRITE 3", "WRITE 15");
    move(Kind.WRITE, 12);
    move(Kind.WRITE, 12);
    assertThat(pair.count(Counter.SEQUENCE_NAKS_SENT)).isEqualTo(1);
    assertThat(pair.count(Counter.RETRANSMITTED_PACKETS)).isEqualTo(9 + 1);
  }

  @Test
  void aSilentPeerStillGetsAllOfTheProgramsRetries() throws Exception {
    pair.connect().network.partition(pair.near.device, pair.far.device);
    pair.near.qp.postSend(pair.request(Kind.WRITE, 8));
    assertThat(pair.near.next().explanation()).contains("8 tries of 67 ms");
    assertThat(pair.network.now()).isBetween(Duration.ofMillis(536), Duration.ofMillis(540));
    assertThat(pair.count(Counter.PROBES_SENT)).isBetween(3L, 20L);
  }

  @ParameterizedTest
  @CsvSource({
    "WRITE, 0.05, 20, 9",
    "SEND, 0.05, 20, 9",
    "READ, 0.05, 20, 9",
    "WRITE, 0, 10000, 1",
    "WRITE, 0.01, 10000, 0.2"
  })
  void aTenGigabitPathStaysBusy(Kind kind, double loss, long microsEachWay, double leastGigabits)
      throws Exception {
    Faults path =
        new Faults()
            .delay(Duration.ofNanos(1000 * microsEachWay))
            .bottleneck(10_000_000_000L, 8 << 20);
    pair.network.setFaults(path);
    pair.connect().network.setFaults(path.loss(loss));
    pair.stream(kind, 40);
    assertThat(pair.stream(kind, 60)).isGreaterThan(leastGigabits);
    assertThat(pair.count(Counter.ACK_TIMEOUTS)).isZero();
  }
}
