package io.verbena.packet.capture;

import static io.verbena.packet.capture.SharedCaptures.NATIVE;
import static io.verbena.packet.header.Encapsulation.INFINIBAND;
import static io.verbena.packet.header.Encapsulation.ROCE_V1;
import static io.verbena.packet.header.Encapsulation.ROCE_V2_IPV4;
import static io.verbena.packet.header.Encapsulation.ROCE_V2_IPV6;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Packets of Linux rxe and of real adapters. Literal values are those that tshark shows. */
class RealTrafficTest {
  @Test
  void everyRxePacketDecodesVerifiesAndEncodesToTheSameBytes() throws IOException {
    assertThat(roundTrip("rxe")).isEqualTo(Map.of(ROCE_V2_IPV4, 168, ROCE_V2_IPV6, 24));
  }

  @Test
  void everyHardwarePacketDecodesVerifiesAndEncodesToTheSameBytes() throws IOException {
    assertThat(roundTrip("hardware"))
        .isEqualTo(Map.of(INFINIBAND, 43, ROCE_V1, 2, ROCE_V2_IPV4, 1));
  }

  private static Map<Encapsulation, Integer> roundTrip(String directory) throws IOException {
    Map<Encapsulation, Integer> counts = new EnumMap<>(Encapsulation.class);
    for (String name : SharedCaptures.in(directory)) {
      for (CapturedFrame frame : SharedCaptures.frames(name)) {
        String where = name + ", frame " + frame.number();
        DecodedFrame decoded = FrameDecoder.decode(frame);
        assertThat(decoded).as(where).isInstanceOf(DecodedFrame.Transport.class);
        DecodedFrame.Transport transport = (DecodedFrame.Transport) decoded;
        assertThat(transport.icrcHolds()).as("the ICRC of " + where).isTrue();
        assertThat(transport.vcrcHolds()).as("the VCRC of " + where).isTrue();
        assertThat(hex(Reencoder.reencode(transport))).as(where).isEqualTo(hex(frame.bytes()));
        counts.merge(transport.encapsulation(), 1, Integer::sum);
      }
    }
    return counts;
  }

  private static String hex(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.limit()];
    buffer.get(0, bytes);
    return HexFormat.of().formatHex(bytes);
  }

  @Test
  void routeHeadersOfANativeMulticast() throws IOException {
    CapturedFrame frame = SharedCaptures.frames(NATIVE).get(4);
    assertThat(frame.time()).isEqualTo(Instant.ofEpochSecond(1_210_794_488, 679_721_653));
    assertThat(new Lrh().wrap(frame.bytes(), 0))
        .returns(0, Lrh::version)
        .returns(Lrh.NEXT_GRH, Lrh::nextHeader)
        .returns(49152, Lrh::destinationLid)
        .returns(4 * 33, Lrh::packetLength)
        .returns(4, Lrh::sourceLid);
    assertThat(new Grh().wrap(frame.bytes(), Lrh.LENGTH))
        .returns(84, Grh::payloadLength)
        .returns(27, Grh::nextHeader)
        .returns(0xFE80_0000_0000_0000L, Grh::sourceHigh)
        .returns(0x0002_C902_0024_F636L, Grh::sourceLow)
        .returns(0xFF12_401B_FFFF_0000L, Grh::destinationHigh)
        .returns(0x0000_0000_FFFF_FFFFL, Grh::destinationLow);
  }

  @Test
  void fieldsOfAWrite() throws IOException {
    Packet write = SharedCaptures.packet("rxe/write_bw.pcap", 1).packet();
    assertThat(write.operation()).isEqualTo(Operation.WRITE_FIRST);
    assertThat(write.bth().destinationQp()).isEqualTo(0x14);
    assertThat(write.bth().psn()).isEqualTo(8_607_480);
    assertThat(write.reth().address()).isEqualTo(0x5561_25D2_A000L);
    assertThat(write.reth().rkey()).isEqualTo(0x504);
    assertThat(write.reth().dmaLength()).isEqualTo(3500);
  }

  @Test
  void fieldsOfAnAtomicAndItsAnswer() throws IOException {
    Packet add = SharedCaptures.packet("rxe/atomic_fetch_add.pcap", 1).packet();
    assertThat(add.atomicEth().address()).isEqualTo(0x55E8_BBDC_A000L);
    assertThat(add.atomicEth().rkey()).isEqualTo(0x7BB);
    assertThat(add.atomicEth().swapOrAdd()).isEqualTo(1);
    assertThat(add.atomicEth().compare()).isZero();
    Packet answer = SharedCaptures.packet("rxe/atomic_fetch_add.pcap", 2).packet();
    assertThat(AethSyndrome.credits(answer.aeth().syndrome())).isEqualTo(AethSyndrome.NO_CREDITS);
    assertThat(answer.aeth().msn()).isEqualTo(1);
    assertThat(answer.atomicAckEth().original()).isEqualTo(5_821_441_922_488_311_888L);
  }

  @Test
  void anRnrNak() throws IOException {
    Packet nak = SharedCaptures.packet("rxe/nak_rnr.pcap", 2).packet();
    assertThat(nak.aeth().syndrome()).isEqualTo(AethSyndrome.rnrNak(12));
  }
}
