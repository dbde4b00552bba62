package io.verbena.packet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class FrameDecoderTest {
  @ParameterizedTest
  @EnumSource
  void findsThePacketAndIgnoresATrailer(Frames kind) {
    byte[] bytes = kind.bytes();
    var decoded = (DecodedFrame.Transport) kind.decode(Arrays.copyOf(bytes, bytes.length + 4));
    assertThat(decoded.encapsulation()).isEqualTo(kind.encapsulation);
    assertThat(decoded.routeOffset()).isEqualTo(kind.route);
    assertThat(decoded.packet().offset()).isEqualTo(kind.bth);
    assertThat(decoded.packet().bth().psn()).isEqualTo(Frames.PSN);
    assertThat(decoded.packet().payloadLength()).isEqualTo(5);
    assertThat(decoded.crcsHold()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"ROCE_V1", "IPV4", "IPV6"})
  void looksBehindStackedVlanTags(Frames kind) {
    byte[] plain = kind.bytes();
    ByteBuffer tagged = ByteBuffer.allocate(plain.length + 8).put(plain, 0, 12);
    tagged.putInt(0x88A8_0001).putInt(0x8100_6002).put(plain, 12, plain.length - 12);
    var decoded = (DecodedFrame.Transport) kind.decode(tagged.array());
    assertThat(decoded.routeOffset()).isEqualTo(kind.route + 8);
    assertThat(decoded.crcsHold()).isTrue();
  }

  /** Offsets count from the first routing header. The bit that is flipped is each byte's fifth. */
  @ParameterizedTest
  @CsvSource({
    "LOCAL, '[0, 12]'",
    "GLOBAL, '[0, 1, 2, 3, 4, 6, 7, 9, 10, 11, 15, 52]'",
    "ROCE_V1, '[1, 2, 3, 7, 44]'",
    "IPV4, '[1, 8, 10, 11, 26, 27, 32]'",
    "IPV4_WITH_OPTIONS, '[1, 8, 10, 11, 30, 31, 36]'",
    "IPV6, '[1, 2, 3, 7, 46, 47, 52]'"
  })
  void onlyVariantFieldsEscapeTheIcrc(Frames kind, String variant) {
    List<Integer> escaped = new ArrayList<>();
    for (int at = kind.route; at < kind.bth + 24; at++) {
      byte[] bytes = kind.bytes();
      bytes[at] ^= 0x10;
      if (kind.decode(bytes) instanceof DecodedFrame.Transport decoded && decoded.icrcHolds()) {
        escaped.add(at - kind.route);
      }
    }
    assertThat(escaped).hasToString(variant);
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "GLOBAL"})
  void noBitEscapesTheVcrc(Frames kind) {
    for (int bit = 0; bit < 8 * kind.bytes().length; bit++) {
      byte[] bytes = kind.bytes();
      bytes[bit / 8] ^= (byte) (1 << bit % 8);
      assertThat(
              kind.decode(bytes) instanceof DecodedFrame.Transport decoded && decoded.vcrcHolds())
          .as("bit %d", bit)
          .isFalse();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aFrameThatEndsEarlyIsNoPacket(Frames kind) {
    byte[] whole = kind.bytes();
    for (int length = 0; length < whole.length; length++) {
      assertThat(kind.decode(Arrays.copyOf(whole, length)))
          .isNotInstanceOf(DecodedFrame.Transport.class);
    }
  }

  @Test
  void aShortSnapLengthIsToldFromAShortFrame() {
    byte[] start = Arrays.copyOf(Frames.IPV4.bytes(), 50);
    assertThat(FrameDecoder.decode(Frames.IPV4.frame(start, 66)))
        .isEqualTo(new DecodedFrame.Cut(Frames.IPV4.encapsulation, 14, 42, 24));
    assertThat(reason(Frames.IPV4.decode(start)))
        .isEqualTo("the frame has 50 bytes, and its headers need 66");
  }

  @ParameterizedTest
  @CsvSource({
    "IPV4, 20, 0x20, IP fragment",
    "IPV4, 39, 36, UDP counts 36 bytes where IP counts 32",
    "IPV4, 42, 0x15, opcode 0x15 is unknown",
    "IPV4, 42, 0x11, opcode 0x11 cannot be 24 bytes long",
    "IPV4, 42, 0x0A, 24 bytes are too few",
    "IPV4, 43, 0x31, transport version",
    "ROCE_V1, 20, 17, next header 17",
    "GLOBAL, 13, 20, the LRH counts 72 bytes where the GRH counts 68",
    "LOCAL, 5, 1, 0 bytes are too few"
  })
  void aMalformedPacketSaysWhy(Frames kind, int at, int value, String reason) {
    byte[] bytes = kind.bytes();
    bytes[at] = (byte) value;
    assertThat(reason(kind.decode(bytes))).contains(reason);
  }

  @ParameterizedTest
  @CsvSource({
    "IPV4, 13, 0x06, ARP",
    "IPV4, 23, 6, TCP",
    "IPV4, 37, 0, another UDP port",
    "IPV4, 21, 1, a later fragment",
    "IPV6, 20, 58, ICMPv6",
    "LOCAL, 1, 0, a raw packet"
  })
  void otherTrafficIsForeign(Frames kind, int at, int value, String what) {
    byte[] bytes = kind.bytes();
    bytes[at] = (byte) value;
    assertThat(kind.decode(bytes)).as(what).isInstanceOf(DecodedFrame.Foreign.class);
  }

  @Test
  void anotherUdpPortCanBeNamed() {
    byte[] bytes = Frames.IPV4.bytes();
    ByteBuffer.wrap(bytes).putShort(36, (short) 5000);
    assertThat(FrameDecoder.decode(Frames.IPV4.frame(bytes, bytes.length), port -> port == 5000))
        .isInstanceOf(DecodedFrame.Transport.class);
  }

  @ParameterizedTest
  @EnumSource
  void damagedFramesGetAVerdictAndNeverAnException(Frames kind) {
    Random random = new Random(1);
    Set<Class<?>> verdicts = new HashSet<>();
    byte[] whole = kind.bytes();
    for (int round = 0; round < 10_000; round++) {
      byte[] bytes = Arrays.copyOf(whole, whole.length + random.nextInt(-8, 8));
      for (int damage = random.nextInt(4); damage >= 0; damage--) {
        bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
      }
      verdicts.add(kind.decode(bytes).getClass());
    }
    // Only Ethernet has mirror ports that cut frames.
    assertThat(verdicts).hasSize(kind.route == 0 ? 3 : 4);
  }

  private static String reason(DecodedFrame decoded) {
    return ((DecodedFrame.Malformed) decoded).reason();
  }
}
