package io.verbena.packet.crc;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Lrh;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LinkCrcsTest {
  private final LinkCrcs fast = new LinkCrcs();

  @Test
  void theFastCrcsAgreeWithThePlainOnesAtEveryLength() {
    Random random = new Random(1);
    byte[] bytes = new byte[3 + LinkCrcs.MAX_LENGTH];
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    for (int length = LinkCrcs.MAX_LENGTH; length >= 26; length -= 4) {
      random.nextBytes(bytes);
      bytes[4] = (byte) (length > 66 && random.nextBoolean() ? Lrh.NEXT_GRH : Lrh.NEXT_BTH);
      fast.sealIcrc(buffer, 3, length);
      Vcrc.seal(buffer, 3, length);
      assertThat(Icrc.holds(Encapsulation.INFINIBAND, buffer, 3, length - Vcrc.LENGTH))
          .as("ICRC of %d", length)
          .isTrue();
      assertThat(bitwiseVcrcHolds(buffer.slice(3, length))).as("VCRC of %d", length).isTrue();
      assertThat(fast.icrcHolds(buffer, 3, length) && Vcrc.holds(buffer, 3, length)).isTrue();

      bytes[length - 4] ^= 1;
      assertThat(fast.icrcHolds(buffer, 3, length) || Vcrc.holds(buffer, 3, length)).isFalse();
    }
  }

  private static boolean bitwiseVcrcHolds(ByteBuffer packet) {
    int register = 0xFFFF;
    while (packet.remaining() > Vcrc.LENGTH) {
      register ^= packet.get() & 0xFF;
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        register = register >>> 1 ^ (0xD008 & -(register & 1));
      }
    }
    return packet.getShort() == Short.reverseBytes((short) ~register);
  }
}
