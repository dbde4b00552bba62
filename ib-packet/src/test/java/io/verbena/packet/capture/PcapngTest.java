package io.verbena.packet.capture;

import static io.verbena.packet.capture.PcapReaderTest.assertRefused;
import static io.verbena.packet.capture.PcapReaderTest.bytes;
import static io.verbena.packet.capture.PcapReaderTest.read;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PcapngTest {
  private static final String SECTION =
      "0a0d0d0a 0000001c 1a2b3c4d 00010000 ffffffffffffffff 0000001c";
  private static final String ETHERNET = "00000001 00000014 00010000 00000000 00000014";
  private static final String PACKET =
      "00000006 00000024 00000000 00000000 000f4247 00000003 00000009 aabbcc00 00000024";

  /** Little-endian: InfiniBand with ticks of 2^-2 s from second 100, then an 802.11 interface. */
  private static final String OTHER_SECTION =
      "0a0d0d0a 1c000000 4d3c2b1a 01000000 ffffffffffffffff 1c000000"
          + "01000000 28000000 f7000000 00000000 09000100 82000000 0e000800 6400000000000000 28000000"
          + "01000000 14000000 69000000 00000000 14000000"
          + "06000000 24000000 00000000 00000000 05000000 01000000 01000000 dd000000 24000000"
          + "06000000 24000000 01000000 00000000 00000000 01000000 01000000 ee000000 24000000";

  @Test
  void readsSectionsOfBothOrdersAndPassesOverOtherBlocks() throws IOException {
    String statistics = "00000005 00000010 00000000 00000010";
    String simple = "00000003 00000014 00000002 01020000 00000014";
    assertThat(read(file(SECTION + ETHERNET + statistics + PACKET + simple + OTHER_SECTION)))
        .containsExactly(
            new CapturedFrame(
                1, Instant.ofEpochSecond(1, 7000), CapturedFrame.Link.ETHERNET, bytes("aabbcc"), 9),
            new CapturedFrame(2, Instant.EPOCH, CapturedFrame.Link.ETHERNET, bytes("0102"), 2),
            new CapturedFrame(
                3, Instant.ofEpochMilli(101_250), CapturedFrame.Link.INFINIBAND, bytes("dd"), 1),
            new CapturedFrame(4, Instant.EPOCH, CapturedFrame.Link.OTHER, bytes("ee"), 1));
  }

  @ParameterizedTest
  @CsvSource({
    "12, 0x00020000, 0, pcapng version 2",
    "52, 8, 48, claims 8 bytes",
    "52, 0x7FFFFFF0, 48, truncated",
    "56, 1, 48, interface 1",
    "68, 9, 48, record 1 passes the end of its block",
    "80, 40, 48, two lengths differ"
  })
  void aDamagedBlockIsNamed(int at, int word, long offset, String cause) {
    byte[] file = file(SECTION + ETHERNET + PACKET);
    assertRefused(ByteBuffer.wrap(file).putInt(at, word).array(), offset, cause);
  }

  @Test
  void randomDamageThrowsNothingButCaptureExceptions() throws IOException {
    Random random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
      byte[] file = file(SECTION + ETHERNET + PACKET + OTHER_SECTION);
      file[random.nextInt(file.length)] = (byte) random.nextInt();
      try {
        assertThat(read(file)).isNotEmpty();
      } catch (CaptureException e) {
        assertThat(e.offset()).isBetween(0L, (long) file.length);
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 2999);
  }

  private static byte[] file(String hex) {
    return bytes(hex.replace(" ", "")).array();
  }
}
