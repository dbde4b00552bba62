package io.verbena.bench.incast;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.DeviceOptions;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class IncastTest {
  static Stream<Named<Incast>> cases() {
    return new DeviceOptions()
        .congestionControl().stream()
            .flatMap(
                algorithm ->
                    Stream.of(
                        Named.of(
                            algorithm.name() + " WRITE, 10 Gbit/s, 200 us",
                            new Incast(
                                algorithm, 10_000_000_000L, Duration.ofNanos(200_000), false)),
                        Named.of(
                            algorithm.name() + " WRITE, 1 Gbit/s, 3 ms",
                            new Incast(algorithm, 1_000_000_000L, Duration.ofMillis(3), false)),
                        Named.of(
                            algorithm.name() + " READ, 100 Mbit/s, 20 ms",
                            new Incast(algorithm, 100_000_000L, Duration.ofMillis(20), true))));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void sixteenSendersFillTheLinkShareItAndSeldomOverflowItsQueue(Incast incast) throws Exception {
    assertMeetsTargets(incast.run(1, incast.roundTrip().toMillis() > 0 ? 900 : 600));
  }

  @Test
  void dcqcnAlsoDoesWithEightPacketsOfQueueForEachSender() throws Exception {
    Duration roundTrip = Duration.ofNanos(100_000);
    assertMeetsTargets(
        new Incast(CongestionControl.dcqcn(), 10_000_000_000L, roundTrip, false).run(1, 2000));
  }

  private static void assertMeetsTargets(Incast.Result result) {
    assertThat(result.use()).isBetween(0.9, 1.0);
    assertThat(result.fairness()).isGreaterThanOrEqualTo(0.95);
    assertThat(result.dropped()).isLessThan(0.01);
  }
}
