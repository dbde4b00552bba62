package io.verbena.cli.observe;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.verbena.sm.election.SmState;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.status.Status;
import io.verbena.sm.status.Status.Topology;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;

/** The subnet manager's meters. None is named after a node, so their number is fixed. */
final class SmMetrics {
  private static final String PREFIX = "verbena.sm.";

  private final MeterRegistry registry;
  private final Supplier<Status> status;

  private SmMetrics(MeterRegistry registry, Supplier<Status> status) {
    this.registry = registry;
    this.status = status;
  }

  static void publish(MetricsServer server, SubnetManager manager, Supplier<Status> status) {
    SmMetrics meters = new SmMetrics(server.registry(), server.perScrape(status));
    meters.sweeps(manager);
    meters.subnet();
    meters.administrator();
  }

  private void sweeps(SubnetManager manager) {
    Timer sweeps =
        Timer.builder(PREFIX + "sweep")
            .description("Sweeps, light and heavy")
            .serviceLevelObjectives(
                LongStream.of(1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
                    .mapToObj(Duration::ofMillis)
                    .toArray(Duration[]::new))
            .register(registry);
    manager.timeSweeps(sweeps::record);
    count("smps.sent", "SMPs, retries included", manager::smpsSent);
    count("smps.unanswered", "SMPs that got no answer", manager::smpsLost);
    count("smps.stray", "SMPs that were late, repeated or unasked for", () -> now().straySmps());
  }

  private void subnet() {
    for (SmState state : SmState.values()) {
      String name = state.name().toLowerCase(Locale.ROOT);
      gauge(
          "state",
          "1 for the present state",
          () -> now().self().state() == state ? 1 : 0,
          "state",
          name);
    }
    gauge("other.managers", "Other subnet managers", () -> now().others().size());
    gauge("nodes", "Nodes", of(Topology::switches), "type", "switch");
    gauge("nodes", "Nodes", of(Topology::adapters), "type", "adapter");
    gauge("nodes", "Nodes", of(Topology::routers), "type", "router");
    gauge("lids", "LIDs in use", of(Topology::lids));
    gauge("links", "Cables that are up", of(SmMetrics::activeLinks), "state", "active");
    gauge("links", "Cables that are up", of(Topology::inactiveLinks), "state", "inactive");
  }

  private static int activeLinks(Topology topology) {
    return topology.activeLinks().values().stream().mapToInt(Integer::intValue).sum();
  }

  private void administrator() {
    String help = "Requests to the SA";
    count("sa.requests", help, () -> now().sa().answered(), "outcome", "answered");
    count("sa.requests", help, () -> now().sa().refused(), "outcome", "refused");
    count("sa.requests", help, () -> now().sa().dropped(), "outcome", "dropped");
    count("sa.requests", help, () -> now().shed(), "outcome", "shed");
    gauge("multicast.groups", "Multicast groups", () -> now().sa().groups());
  }

  private Status now() {
    return status.get();
  }

  /** 0 until this manager has brought the subnet up. */
  private Supplier<Number> of(ToIntFunction<Topology> figure) {
    return () -> Optional.ofNullable(now().topology()).map(figure::applyAsInt).orElse(0);
  }

  private void gauge(String name, String help, Supplier<Number> value, String... tags) {
    Gauge.builder(PREFIX + name, value).description(help).tags(tags).register(registry);
  }

  // A registry holds a meter's subject weakly, so it gets one that stays.
  private void count(String name, String help, LongSupplier value, String... tags) {
    FunctionCounter.builder(PREFIX + name, registry, _ -> value.getAsLong())
        .description(help)
        .tags(tags)
        .register(registry);
  }
}
