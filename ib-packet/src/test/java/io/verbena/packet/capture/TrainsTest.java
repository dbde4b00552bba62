package io.verbena.packet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrainsTest {
  private static final Opcode SEND = Opcode.of(TransportService.RC, Operation.SEND_ONLY);
  private static final int FULL = Packet.length(SEND, 64);
  private static final int SHORT = Packet.length(SEND, 8);
  private static final long IPV4 = 0xFFFF_0A00_0001L;

  @ParameterizedTest
  @CsvSource({"0, 0xFFFF0A000001, 0", "0, 0xFFFF0A000001, 1", "0x20010DB800000000, 1, 1"})
  void aTrainBecomesItsPackets(long high, long low, int queuePairStep) {
    assertThat(split(train(high, low, queuePairStep)))
        .map(DecodedFrame.Transport.class::cast)
        .allMatch(DecodedFrame.Transport::icrcHolds)
        .map(decoded -> decoded.packet().payloadLength())
        .containsExactly(64, 64, 8);
  }

  @Test
  void damageToTheFirstPacketSparesTheRest() {
    CapturedFrame train = train(0, IPV4, 0);
    train.bytes().put(60, (byte) 1);
    assertThat(split(train))
        .map(decoded -> ((DecodedFrame.Transport) decoded).icrcHolds())
        .containsExactly(false, true, true);
  }

  @Test
  void aCutTrainGivesWhatWasKept() {
    CapturedFrame whole = train(0, IPV4, 0);
    ByteBuffer kept = whole.bytes().slice(0, 42 + FULL + 20);
    assertThat(split(new CapturedFrame(1, whole.time(), whole.link(), kept, whole.wireLength())))
        .hasExactlyElementsOfTypes(DecodedFrame.Transport.class, DecodedFrame.Cut.class);
  }

  @Test
  void aPacketThatCarriesPacketsIsNoTrain() {
    ByteBuffer bytes = ByteBuffer.allocate(FULL);
    new Packet().start(bytes, 0, SEND, 64, 0, 0xFFFF, 17, 1);
    new Packet().start(bytes, 32, SEND, 0, 0, 0xFFFF, 17, 2);
    UdpIcrc icrc = new UdpIcrc();
    icrc.path(0, IPV4, 4791, 0, IPV4, 4791);
    icrc.seal(bytes, 0, FULL, 0);
    RoceFrameBuilder path = new RoceFrameBuilder(0, IPV4, 4791, 0, IPV4, 4791);
    assertThat(split(path.frame(Instant.EPOCH, bytes, 0, FULL))).hasSize(1);
  }

  private static List<DecodedFrame> split(CapturedFrame frame) {
    return TrainSplitter.split(frame, _ -> true).stream().map(FrameDecoder::decode).toList();
  }

  private static CapturedFrame train(long high, long low, int queuePairStep) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * FULL + SHORT);
    UdpIcrc icrc = new UdpIcrc();
    icrc.path(high, low, 4791, high, low + 1, 4791);
    for (int index = 0; index < 3; index++) {
      int queuePair = 17 + index * queuePairStep;
      Packet packet =
          new Packet()
              .start(bytes, index * FULL, SEND, index < 2 ? 64 : 8, 0, 0xFFFF, queuePair, index);
      icrc.seal(bytes, packet.offset(), packet.length(), index);
    }
    return new RoceFrameBuilder(high, low, 4791, high, low + 1, 4791)
        .frame(Instant.EPOCH, bytes, 0, bytes.limit());
  }
}
