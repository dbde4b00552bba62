package io.verbena.perf;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 7, 8, 9, 67})
  void aChangeToAnyOneByteIsSeen(int length) {
    MemorySegment memory = MemorySegment.ofArray(new byte[length + 3]);
    VerifiedPayload.fill(memory, 3, length, 42);
    assertThat(VerifiedPayload.matches(memory, 3, length, 42)).isTrue();

    for (int at = 3; at < length + 3; at++) {
      byte right = memory.get(JAVA_BYTE, at);
      memory.set(JAVA_BYTE, at, (byte) (right ^ 0x80));
      assertThat(VerifiedPayload.matches(memory, 3, length, 42)).as("byte %d", at).isFalse();
      memory.set(JAVA_BYTE, at, right);
    }
  }

  @Test
  void everyMessageOfEveryLaneIsDifferent() {
    byte[] bytes = new byte[8];
    Set<String> seen = new HashSet<>();
    for (int qpIndex = 0; qpIndex < PerfWorkload.MAX_QUEUE_PAIRS; qpIndex++) {
      for (int sequence = 0; sequence < 100; sequence++) {
        VerifiedPayload.fill(
            MemorySegment.ofArray(bytes), 0, 8, VerifiedPayload.start(qpIndex, sequence));
        seen.add(Arrays.toString(bytes));
      }
    }
    assertThat(seen).hasSize(100 * PerfWorkload.MAX_QUEUE_PAIRS);
  }
}
