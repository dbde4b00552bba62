package io.verbena.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/**
 * Publishes the counters of software devices. They are read only when the registry asks, so traffic
 * pays nothing, and the set of meters is fixed: none is named after a peer or a queue pair.
 *
 * <pre>{@code
 * new DeviceMetrics("storage", device::counter).bindTo(registry);
 * }</pre>
 */
public final class DeviceMetrics implements MeterBinder {
  private static final String DROPPED = "DROPPED_";

  private final Tags tags;
  private final ToLongFunction<Counter> counters;

  /**
   * Makes meters whose {@code device} tag is {@code name}.
   *
   * @param counters one device's {@link Device#counter}, or the sum over several
   */
  public DeviceMetrics(String name, ToLongFunction<Counter> counters) {
    this.tags = Tags.of("device", name);
    this.counters = counters;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    for (Counter counter : Counter.values()) {
      String name = counter.name();
      switch (counter) {
        case PACKETS_SENT, PACKETS_RECEIVED ->
            count(registry, counter, "packets", "Packets of all kinds", direction(name));
        case BYTES_SENT, BYTES_RECEIVED ->
            count(registry, counter, "bytes", "Bytes from BTH to ICRC", direction(name));
        case CNPS_SENT, CNPS_RECEIVED ->
            count(registry, counter, "cnps", "Congestion notifications", direction(name));
        case PEERS_VERBENA, PEERS_STANDARD, PEERS_SILENT ->
            count(
                registry,
                counter,
                "peers",
                "Queue pairs, by how their peer answered",
                suffix("kind", name));
        case CHOSE_DCQCN, CHOSE_TIMELY, CHOSE_HPCC, CHOSE_OTHER, CHOSE_NONE ->
            count(
                registry,
                counter,
                "congestion.choices",
                "Queue pairs, by their congestion control",
                suffix("algorithm", name));
        case ROUND_TRIPS -> timeRoundTrips(registry);
        case ROUND_TRIP_NANOS -> {}
        default -> {
          if (name.startsWith(DROPPED)) {
            Tags reason = Tags.of("reason", lower(name.substring(DROPPED.length())));
            count(registry, counter, "dropped.packets", "Packets that were dropped", reason);
          } else if (name.contains("_NAKS_")) {
            Tags kind = direction(name).and("kind", lower(name.substring(0, name.indexOf('_'))));
            count(registry, counter, "naks", "Negative acknowledgements", kind);
          } else {
            String help = name.charAt(0) + lower(name.substring(1)).replace('_', ' ');
            count(registry, counter, lower(name).replace('_', '.'), help, Tags.empty());
          }
        }
      }
    }
  }

  // A registry holds its meters' subjects weakly and their functions strongly, so the subject is a
  // constant, and the function keeps the source.
  private void count(MeterRegistry registry, Counter counter, String name, String help, Tags more) {
    FunctionCounter.builder("verbena." + name, counter, counters::applyAsLong)
        .description(help)
        .tags(tags.and(more))
        .register(registry);
  }

  private void timeRoundTrips(MeterRegistry registry) {
    FunctionTimer.builder(
            "verbena.round.trip",
            Counter.ROUND_TRIPS,
            counters,
            _ -> counters.applyAsLong(Counter.ROUND_TRIP_NANOS),
            TimeUnit.NANOSECONDS)
        .description("From a request to its acknowledgement, sampled")
        .tags(tags)
        .register(registry);
  }

  private static Tags direction(String name) {
    return suffix("direction", name);
  }

  private static Tags suffix(String tag, String name) {
    return Tags.of(tag, lower(name.substring(name.lastIndexOf('_') + 1)));
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
