package io.verbena.packet.header;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Packet.Defect;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PacketTest {
  private static final List<Opcode> OPCODES =
      IntStream.range(0, 256).mapToObj(Opcode::of).filter(Objects::nonNull).toList();

  private final Packet packet = new Packet();

  @Test
  void whatIsStartedParsesWithAPadOfZeros() {
    for (Opcode opcode : OPCODES) {
      int most = opcode.operation().kind().carriesPayload() ? 8 : 0;
      for (int payload = 0; payload <= most; payload++) {
        int length = Packet.length(opcode, payload);
        byte[] bytes = new byte[3 + length];
        Arrays.fill(bytes, (byte) -1);
        new Packet().start(ByteBuffer.wrap(bytes), 3, opcode, payload, 0, 1, 2, 3);

        assertThat(packet.parse(ByteBuffer.wrap(bytes), 3, length)).isNull();
        assertThat(packet.opcode()).isSameAs(opcode);
        assertThat(packet.payloadLength()).isEqualTo(payload);
        assertThat(Arrays.copyOfRange(bytes, packet.payloadOffset() + payload, bytes.length - 4))
            .isEqualTo(new byte[(4 - payload % 4) % 4]);
      }
    }
  }

  @Test
  void aPacketShorterThanItsHeadersIsTruncated() {
    for (Opcode opcode : OPCODES) {
      for (int length = 0; length < Packet.length(opcode, 0); length++) {
        byte[] bytes = Arrays.copyOf(new byte[] {(byte) opcode.code()}, length);
        assertThat(packet.parse(ByteBuffer.wrap(bytes), 0, length)).isEqualTo(Defect.TRUNCATED);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "0x0410, 16, TRUNCATED, a pad with no payload",
    "0x0400, 17, BAD_LENGTH, not whole words",
    "0x0400, 4116, BAD_LENGTH, above the largest MTU",
    "0x1100, 24, BAD_LENGTH, an ACK with a payload",
    "0x0401, 16, BAD_VERSION, transport version 1",
    "0x1500, 16, UNKNOWN_OPCODE, reserved",
    "0x4400, 64, UNKNOWN_OPCODE, Reliable Datagram",
    "0xAB00, 4136, , the longest packet"
  })
  void eachDefectIsNamed(int start, int length, Defect defect, String what) {
    assertThat(packet.parse(ByteBuffer.allocate(length).putShort(0, (short) start), 0, length))
        .as(what)
        .isEqualTo(defect);
  }

  @Test
  void garbageIsRefusedOrLiesWhollyInsideItsBytes() {
    Random random = new Random(1);
    Set<Defect> seen = EnumSet.noneOf(Defect.class);
    int accepted = 0;
    for (int round = 0; round < 200_000; round++) {
      byte[] bytes = new byte[random.nextInt(64)];
      random.nextBytes(bytes);
      Defect defect = packet.parse(ByteBuffer.wrap(bytes), 0, bytes.length);
      if (defect == null) {
        accepted++;
        assertThat(packet.payloadLength()).isNotNegative();
        assertThat(packet.payloadOffset() + packet.payloadLength() + packet.bth().padCount())
            .isEqualTo(bytes.length - Packet.ICRC_LENGTH);
      } else {
        seen.add(defect);
      }
    }
    assertThat(seen).containsExactly(Defect.values());
    assertThat(accepted).isPositive();
  }

  @Test
  void anXrcFlushHasTheseBytes() {
    ByteBuffer buffer = ByteBuffer.allocate(40);
    int flags = Bth.SOLICITED | Bth.MIG_REQ | Bth.FECN | Bth.BECN | Bth.ACK_REQUEST;
    packet.start(buffer, 0, Opcode.of(0xBC), 0, flags, 0x8001, 0xABCDEF, 0xFEDCBA);
    packet.xrceth().set(0x808182);
    packet.feth().set(2, 9);
    packet.reth().set(0x8877_6655_4433_2211L, 0xC0FFEE00, 1L << 31);

    assertThat(HexFormat.of().formatHex(buffer.array(), 0, 36))
        .isEqualTo(
            "bcc08001c0abcdef80fedcba"
                + "00808182"
                + "00000029"
                + "8877665544332211c0ffee0080000000");
    assertThat(packet.bth().flags()).isEqualTo(flags);
    assertThat(packet.xrceth().srq()).isEqualTo(0x808182);
    assertThat(packet.feth()).returns(2, Feth::selectivity).returns(9, Feth::placement);
    assertThat(packet.reth().dmaLength()).isEqualTo(1L << 31);
  }

  @Test
  void aSendWithInvalidateCarriesItsKeyAfterTheBth() {
    ByteBuffer buffer = ByteBuffer.allocate(20);
    packet.start(buffer, 0, Opcode.of(0x17), 0, 0, 0, 0, 0).ieth().set(0x89ABCDEF);
    assertThat(buffer.getInt(12)).isEqualTo(0x89ABCDEF).isEqualTo(packet.ieth().rkey());
  }
}
