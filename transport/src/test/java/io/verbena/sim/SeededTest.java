package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.Counter;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Every transport under seeded faults. -Dverbena.seed and -Dverbena.seeds choose other seeds. */
class SeededTest {
  private interface Scenario {
    void run(World world) throws Exception;
  }

  private final Map<Counter, Long> totals = new EnumMap<>(Counter.class);
  private final Set<Opcode> opcodes = new HashSet<>();
  private final Map<String, Integer> throttled = new TreeMap<>();
  private int wraps;
  private boolean direct;

  /** Returns whether the usual seeds ran, of which coverage can be demanded. */
  private boolean run(int usual, boolean unaided, Scenario scenario) {
    long first = Long.getLong("verbena.seed", 0);
    long count =
        Long.getLong("verbena.seeds", System.getProperty("verbena.seed") == null ? usual : 1);
    for (long seed = first; seed < first + count; seed++) {
      try (World world = new World(seed, unaided, direct)) {
        scenario.run(world);
        wraps += world.wrapped() ? 1 : 0;
        world.throttled.forEach(how -> throttled.merge(how, 1, Integer::sum));
        opcodes.addAll(world.opcodes);
        for (Counter counter : Counter.values()) {
          totals.merge(counter, world.far.counter(counter), Long::sum);
        }
      } catch (Exception | AssertionError e) {
        throw new AssertionError("Failed; repeat it with -Dverbena.seed=" + seed + ": " + e, e);
      }
    }
    System.out.printf(
        "%d seeds, %d with a PSN wrap, %d packets at one end%n",
        count, wraps, totals.get(Counter.PACKETS_RECEIVED));
    return count >= usual;
  }

  private void assertCovered(Set<TransportService> services, Counter... exercised) {
    assertThat(wraps).isGreaterThan(50);
    assertThat(opcodes)
        .containsAll(
            IntStream.range(0, 256)
                .mapToObj(Opcode::of)
                .filter(opcode -> opcode != null && services.contains(opcode.service()))
                .toList());
    for (Counter counter : exercised) {
      assertThat(totals.get(counter)).as("%s", counter).isGreaterThan(200);
    }
  }

  @Test
  void reliableMessagesArriveOnceInOrderAndIntactAtTheQueueThatTheyName() {
    if (run(2000, false, world -> new ReliableScenario(world).run())) {
      assertCovered(
          Set.of(TransportService.RC, TransportService.XRC),
          Counter.RETRANSMITTED_PACKETS,
          Counter.ACK_TIMEOUTS,
          Counter.DUPLICATE_REQUESTS,
          Counter.SEQUENCE_NAKS_SENT,
          Counter.RNR_NAKS_SENT,
          Counter.DROPPED_BAD_ICRC,
          Counter.DROPPED_STALE_RESPONSE,
          Counter.DROPPED_WRONG_STATE,
          Counter.DROPPED_UNKNOWN_QP,
          Counter.HELD_PACKETS,
          Counter.PROBES_SENT,
          Counter.CNPS_RECEIVED);
      assertThat(throttled)
          .hasSize(6)
          .allSatisfy((_, seeds) -> assertThat(seeds).isGreaterThan(10));
    }
  }

  @Test
  void selectiveRepeatNeedsNeitherTheAckTimeoutNorARetry() {
    if (run(1000, true, world -> new ReliableScenario(world).run())) {
      assertCovered(
          Set.of(TransportService.RC, TransportService.XRC),
          Counter.HELD_PACKETS,
          Counter.PROBES_SENT);
      assertThat(throttled)
          .hasSize(3)
          .allSatisfy((_, seeds) -> assertThat(seeds).isGreaterThan(10));
    }
  }

  @Test
  void unreliableMessagesArriveWholeOrNotAtAll() {
    if (run(500, false, world -> new UnreliableScenario(world).run())) {
      assertCovered(
          Set.of(TransportService.UC, TransportService.UD),
          Counter.DROPPED_OUT_OF_SEQUENCE,
          Counter.DROPPED_BAD_ICRC);
    }
  }

  @Test
  void theDirectPathKeepsTheSamePromisesWithNoPacket() {
    direct = true;
    run(300, false, world -> new UnreliableScenario(world).run());
    opcodes.clear();
    if (run(1000, false, world -> new ReliableScenario(world).run())) {
      assertThat(opcodes).extracting(Opcode::service).containsOnly(TransportService.UD);
      assertThat(totals.get(Counter.RNR_NAKS_SENT)).isGreaterThan(200);
      assertThat(totals.get(Counter.HELD_PACKETS)).isGreaterThan(200);
    }
  }

  @Test
  void aSeedAlwaysGivesTheSameHistory() throws Exception {
    Set<Long> histories = new HashSet<>();
    for (long seed = 0; seed < 20; seed++) {
      try (World once = new World(seed, false);
          World again = new World(seed, false)) {
        new ReliableScenario(once).run();
        new ReliableScenario(again).run();
        assertThat(again.history()).isEqualTo(once.history());
        histories.add(once.history());
      }
    }
    assertThat(histories).hasSize(20);
  }
}
