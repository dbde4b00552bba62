package io.verbena.packet.header;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OpcodeTest {
  /** Each opcode, in hexadecimal, with the bytes from its BTH to its payload. */
  private static final String HEADER_LENGTHS =
      """
      00=12 01=12 02=12 03=16 04=12 05=16 06=28 07=12 08=12 09=16 0A=28 0B=32 0C=28
      0D=16 0E=12 0F=16 10=16 11=16 12=24 13=40 14=40 16=16 17=16 1C=32 1D=28
      20=12 21=12 22=12 23=16 24=12 25=16 26=28 27=12 28=12 29=16 2A=28 2B=32
      64=20 65=24
      81=28
      A0=16 A1=16 A2=16 A3=20 A4=16 A5=20 A6=32 A7=16 A8=16 A9=20 AA=32 AB=36 AC=32
      AD=16 AE=12 AF=16 B0=16 B1=16 B2=24 B3=44 B4=44 B6=20 B7=20 BC=36 BD=32
      C0=56 C1=56 C2=56 C3=56 C4=56 C5=12 E0=60 E1=60 E2=60 E3=60 E4=56 E5=12
      """;

  @Test
  void theTableHasTheseOpcodesAndNoOthers() {
    Map<Integer, Integer> expected = new TreeMap<>();
    for (String row : HEADER_LENGTHS.strip().split("\\s+", -1)) {
      expected.put(Integer.parseInt(row, 0, 2, 16), Integer.parseInt(row.substring(3)));
    }
    Map<Integer, Integer> actual = new TreeMap<>();
    for (int code = 0; code < 256; code++) {
      Opcode opcode = Opcode.of(code);
      if (opcode != null) {
        assertThat(opcode.code()).isEqualTo(code);
        assertThat(Opcode.of(opcode.service(), opcode.operation())).isSameAs(opcode);
        actual.put(code, opcode.headerLength());
      }
    }
    assertThat(actual).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "0x0B, '[RETH@12, IMM_DT@28]'",
    "0x12, '[AETH@12, ATOMIC_ACK_ETH@16]'",
    "0x17, '[IETH@12]'",
    "0x1C, '[FETH@12, RETH@16]'",
    "0x65, '[DETH@12, IMM_DT@20]'",
    "0xAB, '[XRCETH@12, RETH@16, IMM_DT@32]'",
    "0xB1, '[AETH@12]'",
    "0xB3, '[XRCETH@12, ATOMIC_ETH@16]'"
  })
  void extendedHeadersLieInWireOrder(int code, String expected) {
    Opcode opcode = Opcode.of(code);
    assertThat(
            Stream.of(ExtendedHeader.values())
                .filter(opcode::has)
                .sorted(Comparator.comparingInt(opcode::offsetOf))
                .map(header -> header + "@" + opcode.offsetOf(header))
                .toList())
        .hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "UC, READ_REQUEST",
    "UD, SEND_FIRST",
    "RC, CONGESTION_NOTIFICATION",
    "CNP, SEND_MIDDLE"
  })
  void aServiceRefusesAnOperationThatItLacks(TransportService service, Operation operation) {
    assertThatThrownBy(() -> Opcode.of(service, operation))
        .hasMessage(service + " has no " + operation);
  }

  @ParameterizedTest
  @CsvSource({
    "SEND_FIRST, '[256]'",
    "WRITE_MIDDLE, '[256]'",
    "READ_RESPONSE_LAST, '[1, 255, 256]'",
    "SEND_ONLY, '[0, 1, 255, 256]'"
  })
  void aPacketsPlaceInItsMessageBoundsItsPayload(Operation operation, String allowed) {
    IntStream lengths = IntStream.of(0, 1, 255, 256, 257);
    assertThat(lengths.filter(length -> operation.allowsPayload(length, 256)).boxed().toList())
        .hasToString(allowed);
  }
}
