package io.verbena.perf;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WorkloadTest {
  @ParameterizedTest
  @EnumSource(names = {"WRITE", "READ", "SEND"})
  void everyMessageFitsItsMemoryAndThatIsBounded(PerfOperation operation) {
    for (long size : new long[] {0, 1, 65_537, 8 << 20, 1L << 30, PerfWorkload.MAX_BYTES}) {
      for (int qps : new int[] {1, 2, 255, 256}) {
        check(new PerfWorkload(operation, size, qps, false, false));
        if (size * qps <= PerfWorkload.MAX_BYTES) {
          check(new PerfWorkload(operation, size, qps, false, true));
        }
      }
    }
  }

  private static void check(PerfWorkload workload) {
    int qpIndex = workload.queuePairs() - 1;
    long lastSlot = sequences().map(n -> workload.slot(qpIndex, n)).max().orElseThrow();
    long lastTarget = sequences().map(n -> workload.target(qpIndex, n)).max().orElseThrow();
    assertThat(workload.depth()).isPositive();
    assertThat(workload.clientBytes())
        .isBetween(lastSlot + workload.size(), PerfWorkload.MAX_BYTES);
    assertThat(workload.listenerBytes())
        .isBetween(lastTarget + workload.size(), PerfWorkload.MAX_BYTES + 8192);
  }

  private static LongStream sequences() {
    return LongStream.range(0, 2000);
  }

  @Test
  void aVerifiedReadNeverFetchesWhatItsSlotHeldBefore() {
    for (int size : IntStream.rangeClosed(0, 24).map(log -> 1 << log).toArray()) {
      PerfWorkload workload = new PerfWorkload(PerfOperation.READ, size, 1, false, true);
      assertThat(sequences())
          .allMatch(n -> workload.target(0, n) != workload.target(0, n + workload.depth()));
    }
  }
}
