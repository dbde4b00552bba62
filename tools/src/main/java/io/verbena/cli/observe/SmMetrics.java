package io.verbena.cli.observe;

import io.micrometer.core.instrument.Timer;
import io.verbena.sm.election.SmState;
import io.verbena.sm.manager.SubnetManager;
import io.verbena.sm.performance.ErrorCounter;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.performance.LinkFault;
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
  private SmMetrics() {}

  static void publish(MetricsServer server, SubnetManager manager, Supplier<SmStatus> status) {
    PrefixedMeters meters = new PrefixedMeters(server.registry(), "verbena.sm.");
    Supplier<SmStatus> now = server.perScrape(status);
    sweeps(meters, manager, now);
    subnet(meters, now);
    administrator(meters, now);
    health(meters, () -> now.get().health());
  }

  private static void health(PrefixedMeters meters, Supplier<SmStatus.Health> now) {
    meters.count(
        "port.sweeps", "Sweeps of the ports' counters", () -> now.get().counters().sweeps());
    meters.count(
        "port.xmit.bytes", "Data that all ports sent", () -> now.get().counters().xmitBytes());
    meters.count(
        "port.xmit.packets",
        "Packets that all ports sent",
        () -> now.get().counters().xmitPackets());
    for (ErrorCounter counter : ErrorCounter.values()) {
      meters.count(
          "port.errors",
          "Errors that all ports counted",
          () -> now.get().counters().errors().getOrDefault(counter, 0L),
          "counter",
          counter.label());
    }
    for (LinkFault fault : LinkFault.values()) {
      meters.gauge(
          "bad.links",
          "Links with a fault",
          () -> now.get().links().stream().filter(link -> link.faults().contains(fault)).count(),
          "fault",
          fault.label());
    }
    meters.gauge(
        "drained.links",
        "Active links that routes keep off",
        () ->
            now.get().links().stream()
                .filter(link -> link.use() == LinkCondition.Use.DRAINED)
                .count());
  }

  private static void sweeps(PrefixedMeters meters, SubnetManager manager, Supplier<SmStatus> now) {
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
        "smps.stray", "SMPs that were late, repeated or unasked for", () -> now.get().straySmps());
  }

  private static void subnet(PrefixedMeters meters, Supplier<SmStatus> now) {
    for (SmState state : SmState.values()) {
      String name = state.name().toLowerCase(Locale.ROOT);
      meters.gauge(
          "state",
          "1 for the present state",
          () -> now.get().self().state() == state ? 1 : 0,
          "state",
          name);
    }
    meters.gauge("other.managers", "Other subnet managers", () -> now.get().others().size());
    meters.gauge("nodes", "Nodes", of(now, Topology::switches), "type", "switch");
    meters.gauge("nodes", "Nodes", of(now, Topology::adapters), "type", "adapter");
    meters.gauge("nodes", "Nodes", of(now, Topology::routers), "type", "router");
    meters.gauge("lids", "LIDs in use", of(now, Topology::lids));
    meters.gauge("links", "Cables that are up", of(now, SmMetrics::activeLinks), "state", "active");
    meters.gauge(
        "links", "Cables that are up", of(now, Topology::inactiveLinks), "state", "inactive");
  }

  private static int activeLinks(Topology topology) {
    return topology.activeLinks().values().stream().mapToInt(Integer::intValue).sum();
  }

  private static void administrator(PrefixedMeters meters, Supplier<SmStatus> now) {
    String help = "Requests to the SA";
    meters.count("sa.requests", help, () -> now.get().sa().answered(), "outcome", "answered");
    meters.count("sa.requests", help, () -> now.get().sa().refused(), "outcome", "refused");
    meters.count("sa.requests", help, () -> now.get().sa().dropped(), "outcome", "dropped");
    meters.count("sa.requests", help, () -> now.get().shed(), "outcome", "shed");
    meters.gauge("multicast.groups", "Multicast groups", () -> now.get().sa().groups());
  }

  /** The figure is 0 until this manager has brought the subnet up. */
  private static Supplier<Number> of(Supplier<SmStatus> now, ToIntFunction<Topology> figure) {
    return () -> Optional.ofNullable(now.get().topology()).map(figure::applyAsInt).orElse(0);
  }
}
