package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.device.SoftQueuePair;
import io.verbena.fault.FaultRule;
import io.verbena.fault.Impairment;
import io.verbena.testing.End;
import io.verbena.verbs.Device;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Faults that are injected into one queue pair, which begin and end while its data is under way.
 */
@Tag("slow")
class QueuePairFaultsTest {
  private static final int BYTES = 256 << 10;

  private static void inject(End end, List<FaultRule> rules) {
    ((SoftQueuePair) end.qp).context().receiver().injectFaults(rules, 0);
  }

  private static int windowOf(End end) {
    return end.qp.congestion().orElseThrow().windowPackets();
  }

  private static long retransmittedBy(End end) {
    return ((SoftQueuePair) end.qp).context().status().retransmittedPackets();
  }

  private static void startWrite(End from, End to, SplittableRandom random) {
    byte[] data = new byte[BYTES];
    random.nextBytes(data);
    from.region.segment().copyFrom(MemorySegment.ofArray(data));
    from.qp.postSend(from.request(0, BYTES).write(to.region.address(), to.region.rkey()));
  }

  private static void finishWrite(End from, End to) throws InterruptedException {
    from.nextSuccess();
    assertThat(from.region.segment().mismatch(to.region.segment())).isEqualTo(-1);
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void theDataArrivesAndANeighbourKeepsItsWindow(boolean direct, boolean atReceiver)
      throws InterruptedException {
    SplittableRandom random = new SplittableRandom(1);
    try (SimulatedNetwork network = new SimulatedNetwork(1)) {
      Device near = network.addDevice();
      Device far = direct ? near : network.addDevice();
      if (direct) {
        network.link().useDirectPath(End.gidOf(near));
      }
      End sender = new End(near, BYTES);
      End receiver = new End(far, BYTES);
      End neighbour = new End(near, BYTES);
      End neighboursPeer = new End(far, BYTES);
      End.connect(sender, receiver);
      End.connect(neighbour, neighboursPeer);
      End victim = atReceiver ? receiver : sender;
      startWrite(neighbour, neighboursPeer, random);
      finishWrite(neighbour, neighboursPeer);

      for (int round = 0; round < 6; round++) {
        FaultRule rule =
            new FaultRule(
                new Impairment(0.2, 0.05, 0.1, 50_000, 20_000, 0, 0),
                null,
                round,
                new FaultRule.HeldBytes());
        int window = windowOf(neighbour);
        inject(victim, List.of(rule));
        startWrite(sender, receiver, random);
        assertThat(network.runUntil(() -> rule.dropped() >= 20, Duration.ofSeconds(10))).isTrue();
        // A sender on another host cannot know that its losses are injected.
        if (direct || !atReceiver) {
          assertThat(windowOf(neighbour)).isGreaterThanOrEqualTo(window);
        }
        startWrite(neighbour, neighboursPeer, random);
        rule.end();
        inject(victim, List.of());
        finishWrite(sender, receiver);
        finishWrite(neighbour, neighboursPeer);
      }

      assertThat(retransmittedBy(sender)).isPositive();
      assertThat(retransmittedBy(neighbour)).isZero();
    }
  }
}
