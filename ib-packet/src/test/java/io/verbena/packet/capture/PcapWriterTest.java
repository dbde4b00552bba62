package io.verbena.packet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.crc.UdpIcrc;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PcapWriterTest {
  private static final Instant TIME = Instant.ofEpochSecond(1_700_000_000, 999_999_999);

  @ParameterizedTest
  @CsvSource({
    "ETHERNET, IPV4, 0",
    "ETHERNET, IPV6, 9",
    "INFINIBAND, GLOBAL, 0",
    "INFINIBAND, IPV4, 9"
  })
  void aFrameIsReadAsItWasWritten(CapturedFrame.Link file, Frames kind, int cut)
      throws IOException {
    byte[] bytes = kind.bytes();
    ByteBuffer kept = ByteBuffer.wrap(Arrays.copyOf(bytes, bytes.length - cut));
    CapturedFrame frame =
        new CapturedFrame(1, TIME, kind.frame(bytes, 0).link(), kept, bytes.length);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (PcapWriter writer = new PcapWriter(out, file)) {
      writer.write(frame);
    }
    try (PcapReader reader = new PcapReader(new ByteArrayInputStream(out.toByteArray()), "test")) {
      assertThat(reader.next()).isEqualTo(frame);
      assertThat(reader.next()).isNull();
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 0xFFFF0A000001", "0x20010DB800000000, 1"})
  void aSocketsPacketGetsTheHeadersThatItsIcrcCovers(long high, long low) {
    ByteBuffer packet = ByteBuffer.wrap(Frames.LOCAL.bytes());
    UdpIcrc icrc = new UdpIcrc();
    icrc.path(high, low, 50_000, high, low + 1, 4791);
    icrc.seal(packet, 8, 24, 0x1234);
    RoceFrameBuilder path = new RoceFrameBuilder(high, low, 50_000, high, low + 1, 4791);
    assertThat(icrcHolds(path.frame(TIME, packet, 8, 24))).isTrue();
    packet.put(21, (byte) 1);
    assertThat(icrcHolds(path.frame(TIME, packet, 8, 24))).isFalse();
  }

  private static boolean icrcHolds(CapturedFrame frame) {
    return ((DecodedFrame.Transport) FrameDecoder.decode(frame)).icrcHolds();
  }
}
