package io.verbena.packet.crc;

import static io.verbena.packet.header.Encapsulation.ROCE_V2_IPV4;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class RxeFlushIcrcTest {
  /** As Linux 6.12 sent it: IPv4, UDP, BTH, FETH, RETH and ICRC. */
  private static final String FROM_RXE =
      "45000040ee2140004011c887c0000202c0000201"
          + "ca6512b7002c0000"
          + "1c00ffff0075938e80ffff06"
          + "00000001"
          + "00007ff6503b9403fbccdc1b00001403"
          + "a63b61cf";

  private static final int BTH_AT = 28;

  private final ByteBuffer packet = ByteBuffer.wrap(HexFormat.of().parseHex(FROM_RXE));
  private final RxeFlushIcrc icrc = new RxeFlushIcrc();

  @Test
  void aFlushFromRxeHasTheStandardIcrcOnlyOnceConverted() {
    assertThat(Icrc.holds(ROCE_V2_IPV4, packet, 0, packet.capacity())).isFalse();
    icrc.toStandard(packet, BTH_AT);
    assertThat(Icrc.holds(ROCE_V2_IPV4, packet, 0, packet.capacity())).isTrue();
  }

  @Test
  void theStandardIcrcConvertsToWhatRxeSent() {
    Icrc.seal(ROCE_V2_IPV4, packet, 0, packet.capacity());
    icrc.fromStandard(packet, BTH_AT);
    assertThat(HexFormat.of().formatHex(packet.array())).isEqualTo(FROM_RXE);
  }

  @Test
  void itAppliesToNoOtherOpcodeOrLength() {
    int length = packet.capacity() - BTH_AT;
    assertThat(RxeFlushIcrc.appliesTo(packet, BTH_AT, length)).isTrue();
    assertThat(RxeFlushIcrc.appliesTo(packet, BTH_AT, length - 4)).isFalse();
    assertThat(RxeFlushIcrc.appliesTo(packet.put(BTH_AT, (byte) 0x0A), BTH_AT, length)).isFalse();
  }
}
