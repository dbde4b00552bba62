package io.verbena.bench.incast;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.DeviceOptions;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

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
                            algorithm.name() + " READ, 100 Mbit/s, 20 ms",
                            new Incast(algorithm, 100_000_000L, Duration.ofMillis(20), true))));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void sixteenSendersFillTheLinkShareItAndSeldomOverflowItsQueue(Incast incast) throws Exception {
    Incast.Result result = incast.run(1, incast.read() ? 900 : 600);
    assertThat(result.use()).isBetween(0.9, 1.0);
    assertThat(result.fairness()).isGreaterThanOrEqualTo(0.95);
    assertThat(result.dropped()).isLessThan(0.01);
  }
}
