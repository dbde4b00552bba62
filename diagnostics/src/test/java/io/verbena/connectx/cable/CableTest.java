package io.verbena.connectx.cable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.connectx.text.HexDumpRow;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CableTest {
  private static CableModule decode(byte[] module) throws IOException {
    return CableModule.parse(HexDumpRow.dump(module));
  }

  /** A QSFP with CMIS whose second lane is dark, and whose bias counts in steps of 4 uA. */
  private static byte[] cmis() {
    ByteBuffer module = ByteBuffer.allocate(128 * 19).put(0, (byte) 0x1e).put(1, (byte) 0x50);
    module.putShort(14, (short) (-5 * 256)).putChar(16, (char) 33_000).put(210, (byte) 0xfc);
    module.put(128 + 159, (byte) 3).put(128 + 160, (byte) 0x0f);
    module.putLong(256 + 192, 20_000L << 48 | 100L << 32 | 15_000L << 16 | 200);
    return module
        .putShort(0x880 + 154, (short) 9000)
        .putShort(0x880 + 170, (short) 2000)
        .putShort(0x880 + 186, (short) 8000)
        .array();
  }

  @Test
  void cmisLanesAreScaledAndJudged() throws IOException {
    CableModule cable = decode(cmis());

    assertThat(cable.temperatureC()).contains(-5.0);
    assertThat(cable.lanes())
        .hasSize(2)
        .startsWith(new CableModule.Lane(1, Optional.of(8.0), Optional.of(0.9), Optional.of(0.8)));
    assertThat(cable.alarms())
        .containsExactly(
            new CableModule.Alarm(
                ModuleSensor.RX_POWER, Optional.of(2), CableModule.Level.LOW_ALARM, 0, 0.01));
  }

  @Test
  void pagesUnderTheirCommandsReadAsTheWholeDump() throws IOException {
    byte[] memory = cmis();
    StringBuilder session = new StringBuilder(HexDumpRow.dump(Arrays.copyOf(memory, 256)));
    for (int page : new int[] {1, 2, 0x11}) {
      session.append(
          "\r\nroot@db1:~# ethtool -m eth2 hex on page 0x%x offset 128\r\nOffset\t\tValues\r\n"
              .formatted(page));
      HexDumpRow.dump(Arrays.copyOfRange(memory, 128 * page, 128 * page + 256))
          .lines()
          .skip(8)
          .forEach(row -> session.append(row).append(" \r\n"));
    }

    assertThat(CableModule.parse(session.toString())).isEqualTo(decode(cmis()));
  }

  @Test
  void externalCalibrationOfReceivedPowerIsAPolynomial() throws IOException {
    ByteBuffer module =
        ByteBuffer.allocate(512)
            .put(0, (byte) 3)
            .put(92, (byte) 0x50)
            .putShort(256 + 104, (short) 10);
    module.position(256 + 56).putFloat(1).putFloat(2).putFloat(3).putFloat(4).putFloat(5);

    assertThat(decode(module.array()).lanes().getFirst().rxPowerMw()).contains(1.2345);
    assertThat(decode(module.putFloat(256 + 56, Float.NaN).array()).notes())
        .containsExactly("The module's calibration of rx_power is not a number.");
  }

  @Test
  void aPassiveCableHasNoReadingsAndItsNameStaysText() throws IOException {
    CableModule cable =
        decode(
            ByteBuffer.allocate(256)
                .put(0, (byte) 0x11)
                .put(147, (byte) 0xa0)
                .put(148, (byte) 0x1b)
                .array());

    assertThat(cable.temperatureC()).isEmpty();
    assertThat(cable.lanes()).isEmpty();
    assertThat(cable.vendor()).isEqualTo("?");
    assertThat(cable.checksums()).contains(new CableModule.Checksum("base", false, 0, 0xbb));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      0x0000: 03 04                | it has 2 bytes, and an SFP needs 96
      0x0000: 11;0x0020: 00        | the row at offset 0x0001 is missing
      0x0000: 42 00                | The identifier 0x42 is unknown
      0x0000: ff ff                | the cage was empty
      0x0000: 03 0                 | is damaged
      0x0000: 03;0x0000: 11        | gives offset 0x0 twice
      0xfffff: 03                  | longer than a module's memory
      Identifier : 0x03 (SFP)      | hex on
      """)
  void aBadDumpIsRefusedWithItsCause(String lines, String cause) {
    assertThatIOException()
        .isThrownBy(() -> CableModule.parse(lines.replace(';', '\n')))
        .withMessageContaining(cause);
  }

  @Test
  void anyBytesAfterAKnownIdentifierDecode() {
    Random random = new Random(1);
    for (int i = 0; i < 60; i++) {
      byte[] memory = new byte[random.nextInt(256, 2500)];
      random.nextBytes(memory);
      memory[0] = new byte[] {0x03, 0x11, 0x18}[i % 3];
      assertThatNoException().isThrownBy(() -> decode(memory));
    }
  }

  @Test
  void mstlinksDumpReadsAsTheWholeDump() throws IOException {
    byte[] memory = cmis();
    StringBuilder dump = new StringBuilder("Operational Info\nSpeed : IB-NDR\n");
    for (int half : new int[] {0, 1, 2, 3, 0x12}) {
      int first = half == 0 ? 0 : 128;
      dump.append(
          "\nPage: 0x%x, Offset: %03d, Length: 0x80\n-----\n"
              .formatted(Math.max(half - 1, 0), first));
      for (int at = 0; at < 128; at += 4) {
        String bytes =
            HexFormat.ofDelimiter(",").formatHex(memory, 128 * half + at, 128 * half + at + 4);
        dump.append("%03d                             : %s\n".formatted(first + at, bytes));
      }
    }
    assertThat(CableModule.recognises(dump.toString())).isTrue();
    assertThat(CableModule.parse(dump.toString())).isEqualTo(decode(memory));
    assertThatThrownBy(() -> CableModule.parse(dump + "128 : 00,0"))
        .hasMessageContaining("is damaged");
  }
}
