package io.verbena.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.verbena.verbs.Counter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeviceMetricsTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final Map<Counter, Long> values = new EnumMap<>(Counter.class);

  @BeforeEach
  void bind() {
    new DeviceMetrics("d", values::get).bindTo(registry);
    // Meters that held the source weakly would lose it here.
    System.gc();
    for (Counter counter : Counter.values()) {
      values.put(counter, 1000L + values.size());
    }
  }

  private long count(String name, String... tags) {
    return (long) registry.get(name).tag("device", "d").tags(tags).functionCounter().count();
  }

  @Test
  void everyCounterHasAMeterOfItsOwn() {
    var trips = registry.get("verbena.round.trip").functionTimer();
    List<Long> shown = new ArrayList<>();
    shown.add((long) trips.count());
    shown.add(Math.round(trips.totalTime(TimeUnit.NANOSECONDS)));
    for (var meter : registry.getMeters()) {
      if (meter instanceof FunctionCounter counter) {
        shown.add((long) counter.count());
      }
    }

    assertThat(shown).containsExactlyInAnyOrderElementsOf(values.values());
  }

  @Test
  void directionsKindsAndReasonsAreTags() {
    assertThat(count("verbena.bytes", "direction", "sent"))
        .isEqualTo(values.get(Counter.BYTES_SENT));
    assertThat(count("verbena.naks", "direction", "received", "kind", "rnr"))
        .isEqualTo(values.get(Counter.RNR_NAKS_RECEIVED));
    assertThat(count("verbena.dropped.packets", "reason", "bad_icrc"))
        .isEqualTo(values.get(Counter.DROPPED_BAD_ICRC));
    assertThat(count("verbena.retransmitted.packets"))
        .isEqualTo(values.get(Counter.RETRANSMITTED_PACKETS));
  }
}
