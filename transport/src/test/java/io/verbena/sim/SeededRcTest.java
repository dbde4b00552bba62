package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.Counter;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Reliable connections under seeded faults. -Dverbena.seed and -Dverbena.seeds choose others. */
class SeededRcTest {
  @Test
  void everyMessageArrivesOnceInOrderAndIntactWhateverTheSeed() {
    long first = Long.getLong("verbena.seed", 0);
    long count =
        Long.getLong("verbena.seeds", System.getProperty("verbena.seed") == null ? 2000 : 1);
    Map<Counter, Long> totals = new EnumMap<>(Counter.class);
    int wraps = 0;
    for (long seed = first; seed < first + count; seed++) {
      try (Scenario scenario = new Scenario(seed)) {
        scenario.run();
        wraps += scenario.wrapped() ? 1 : 0;
        for (Counter counter : Counter.values()) {
          totals.merge(counter, scenario.a.device.counter(counter), Long::sum);
        }
      } catch (Exception | AssertionError e) {
        throw new AssertionError("Failed; repeat it with -Dverbena.seed=" + seed + ": " + e, e);
      }
    }
    System.out.printf("%d seeds, %d with a PSN wrap; at one end: %s%n", count, wraps, totals);
    if (count >= 2000) {
      assertThat(wraps).isGreaterThan(200);
      for (Counter exercised :
          List.of(
              Counter.RETRANSMITTED_PACKETS,
              Counter.ACK_TIMEOUTS,
              Counter.DUPLICATE_REQUESTS,
              Counter.SEQUENCE_NAKS_RECEIVED,
              Counter.RNR_NAKS_RECEIVED,
              Counter.DROPPED_BAD_ICRC,
              Counter.DROPPED_STALE_RESPONSE)) {
        assertThat(totals.get(exercised)).as("%s", exercised).isGreaterThan(1000);
      }
    }
  }

  @Test
  void aSeedAlwaysGivesTheSameHistory() throws Exception {
    Set<Long> histories = new HashSet<>();
    for (long seed = 0; seed < 20; seed++) {
      try (Scenario once = new Scenario(seed);
          Scenario again = new Scenario(seed)) {
        once.run();
        again.run();
        assertThat(again.history()).isEqualTo(once.history());
        histories.add(once.history());
      }
    }
    assertThat(histories).hasSize(20);
  }
}
