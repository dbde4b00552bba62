package io.verbena.cli.observe;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.verbena.sm.election.SmState;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.status.SmStatus;
import io.verbena.sm.status.SmStatus.Topology;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;

/** The subnet manager's meters. None is named after a node, so their number is fixed. */
final class SmMetrics {
  private final PrefixedMeters meters;
  private final Supplier<SmStatus> status;

  private SmMetrics(MeterRegistry registry, Supplier<SmStatus> status) {
    meters = new PrefixedMeters(registry, "verbena.sm.");
    this.status = status;
  }

  static void publish(MetricsServer server, SubnetManager manager, Supplier<SmStatus> status) {
    SmMetrics metrics = new SmMetrics(server.registry(), server.perScrape(status));
    metrics.sweeps(manager);
    metrics.subnet();
    metrics.administrator();
  }

  private void sweeps(SubnetManager manager) {
    Timer sweeps =
        Timer.builder(meters.prefix() + "sweep")
            .description("Sweeps, light and heavy")
            .serviceLevelObjectives(
                LongStream.of(1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
                    .mapToObj(Duration::ofMillis)
                    .toArray(Duration[]::new))
            .register(meters.registry());
    manager.timeSweeps(sweeps::record);
    meters.count("smps.sent", "SMPs, retries included", manager::smpsSent);
    meters.count("smps.unanswered", "SMPs that got no answer", manager::smpsLost);
    meters.count(
        "smps.stray", "SMPs that were late, repeated or unasked for", () -> now().straySmps());
  }

  private void subnet() {
    for (SmState state : SmState.values()) {
      String name = state.name().toLowerCase(Locale.ROOT);
      meters.gauge(
          "state",
          "1 for the present state",
          () -> now().self().state() == state ? 1 : 0,
          "state",
          name);
    }
    meters.gauge("other.managers", "Other subnet managers", () -> now().others().size());
    meters.gauge("nodes", "Nodes", of(Topology::switches), "type", "switch");
    meters.gauge("nodes", "Nodes", of(Topology::adapters), "type", "adapter");
    meters.gauge("nodes", "Nodes", of(Topology::routers), "type", "router");
    meters.gauge("lids", "LIDs in use", of(Topology::lids));
    meters.gauge("links", "Cables that are up", of(SmMetrics::activeLinks), "state", "active");
    meters.gauge("links", "Cables that are up", of(Topology::inactiveLinks), "state", "inactive");
  }

  private static int activeLinks(Topology topology) {
    return topology.activeLinks().values().stream().mapToInt(Integer::intValue).sum();
  }

  private void administrator() {
    String help = "Requests to the SA";
    meters.count("sa.requests", help, () -> now().sa().answered(), "outcome", "answered");
    meters.count("sa.requests", help, () -> now().sa().refused(), "outcome", "refused");
    meters.count("sa.requests", help, () -> now().sa().dropped(), "outcome", "dropped");
    meters.count("sa.requests", help, () -> now().shed(), "outcome", "shed");
    meters.gauge("multicast.groups", "Multicast groups", () -> now().sa().groups());
  }

  private SmStatus now() {
    return status.get();
  }

  /** 0 until this manager has brought the subnet up. */
  private Supplier<Number> of(ToIntFunction<Topology> figure) {
    return () -> Optional.ofNullable(now().topology()).map(figure::applyAsInt).orElse(0);
  }
}
