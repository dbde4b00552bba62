package io.verbena.rc;

import static io.verbena.verbs.CongestionControl.dcqcn;
import static io.verbena.verbs.CongestionControl.hpcc;
import static io.verbena.verbs.CongestionControl.timely;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.congestion.CongestionChoice;
import io.verbena.congestion.ExtensionOffer;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.SendRequest.Kind;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class CongestionTest extends RcBench {
  /** An algorithm as a user would write one. */
  private record Fixed(String name, long bytesPerSecond)
      implements CongestionControl, CongestionControl.Flow {
    @Override
    public Signal signal() {
      return Signal.DELAY;
    }

    @Override
    public Flow start(Path path) {
      return this;
    }
  }

  private static DeviceOptions with(CongestionControl... algorithms) {
    return new DeviceOptions().congestionControl(List.of(algorithms));
  }

  private static DeviceOptions with(String names) {
    Map<String, CongestionControl> all =
        Map.of("dcqcn", dcqcn(), "timely", timely(), "hpcc", hpcc());
    return with(Stream.of(names.split(" ")).map(all::get).toArray(CongestionControl[]::new));
  }

  @ParameterizedTest
  @CsvSource({
    "dcqcn timely hpcc, dcqcn timely hpcc, dcqcn",
    "timely dcqcn, dcqcn timely hpcc, timely",
    "hpcc, dcqcn timely hpcc, hpcc",
    "timely hpcc, hpcc timely, hpcc",
    "timely, dcqcn, none"
  })
  void bothEndsChooseTheSameAndSayWhy(String near, String far, String chosen) throws Exception {
    try (Pair pair = new Pair(with(near), with(far)).connect()) {
      assertThat(pair.status().algorithm()).isEqualTo(chosen);
      assertThat(pair.far.qp.congestion().orElseThrow().algorithm()).isEqualTo(chosen);
      assertThat(pair.status().reason()).contains("the peer has " + far.replace(" ", " > "));
      assertThat(pair.count(Counter.valueOf("CHOSE_" + chosen.toUpperCase(Locale.ROOT))))
          .isEqualTo(2);
    }
  }

  @Test
  void hpccIsPassedOverWhereNothingStamps() {
    ExtensionOffer offer = new ExtensionOffer(with(hpcc(), timely()), false);
    CongestionChoice choice = offer.with(List.of("hpcc", "timely"));
    assertThat(offer.names()).containsExactly("timely");
    assertThat(choice.name()).isEqualTo("timely");
    assertThat(choice.reason()).contains("hpcc is preferred, but needs the telemetry");
  }

  @ParameterizedTest
  @EnumSource(names = {"WRITE", "READ"})
  void aUsersOwnAlgorithmSetsThePace(Kind kind) throws Exception {
    CongestionControl fixed = new Fixed("fixed", 125_000_000);
    try (Pair pair = new Pair(with(fixed), with(dcqcn(), fixed)).connect()) {
      assertThat(pair.stream(kind, 8)).isBetween(0.95, 1.02);
      assertThat(pair.status().algorithm()).isEqualTo("fixed");
    }
  }

  @Test
  void aRateOfNothingStillCompletesWork() throws Exception {
    CongestionControl stalled = new Fixed("stalled", 0);
    try (Pair pair = new Pair(with(stalled), with(stalled)).connect()) {
      pair.stream(Kind.WRITE, 1);
      pair.stream(Kind.READ, 1);
      assertThat(pair.count(Counter.ACK_TIMEOUTS)).isZero();
    }
  }

  @Test
  void aBadListIsRefused() {
    assertThatThrownBy(() -> with(dcqcn(), dcqcn())).hasMessageContaining("dcqcn is listed twice");
    assertThatThrownBy(() -> with(new Fixed("a,b", 1))).hasMessageContaining("\"a,b\"");
    assertThatThrownBy(() -> hpcc(Duration.ZERO)).hasMessageContaining("base round trip");
  }

  @Test
  void marksAreAnsweredWithOneStandardCnpInFiftyMicroseconds() throws Exception {
    connect();
    end.receiveInto(1, 0, MTU);
    end.receiveInto(2, 0, MTU);
    peer.trafficClass = 3;
    peer.send(packet(Operation.SEND_ONLY, 100, 8), packet(Operation.SEND_ONLY, 101, 8));
    List<Packet> answers = peer.take();
    assertThat(answers)
        .extracting(Packet::operation)
        .containsExactly(Operation.CONGESTION_NOTIFICATION, Operation.ACKNOWLEDGE);
    assertThat(HexFormat.of().formatHex(answers.getFirst().buffer().array(), 0, 28))
        .isEqualTo("8100ffff4000077700000000" + "00".repeat(16));
    assertThat(peer.device.counter(Counter.MARKED_PACKETS)).isEqualTo(2);
  }

  @Test
  void aStandardPeersCnpCutsTheRateAndQuietRestoresIt() throws Exception {
    connect();
    pass(3000);
    peer.send(new Packet().startCnp(ByteBuffer.allocate(32), 0, 0xFFFF, end.qp.number()));
    CongestionStatus cut = end.qp.congestion().orElseThrow();
    assertThat(cut.reason()).contains("counts as a standard peer");
    assertThat(cut.bytesPerSecond()).isLessThan(CongestionControl.UNLIMITED);
    pass(100);
    end.qp.postSend(end.request(0, 8));
    assertThat(end.qp.congestion().orElseThrow().bytesPerSecond())
        .isEqualTo(CongestionControl.UNLIMITED);
  }
}
