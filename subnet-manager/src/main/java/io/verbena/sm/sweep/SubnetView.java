package io.verbena.sm.sweep;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.SmpFields;
import io.verbena.sm.performance.LinkCondition;
import io.verbena.sm.performance.LinkProbe;
import io.verbena.sm.routing.CheckedRouting;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a sweep leaves for other threads.
 *
 * @param routing null unless we are master
 * @param cables a probe for each working cable between switches
 * @param silent a probe for each link over which nothing answers
 */
public record SubnetView(
    @Nullable CheckedRouting routing,
    List<LinkCondition> conditions,
    List<LinkProbe> cables,
    List<LinkProbe> silent) {
  static final SubnetView NONE = new SubnetView(null, List.of(), List.of(), List.of());

  static SubnetView of(
      KnownFabric fabric,
      CheckedRouting routing,
      List<LinkCondition> conditions,
      List<KnownPort> silent,
      List<Long> keys) {
    Stream<KnownPort> cables =
        fabric.ports().stream()
            .filter(
                port ->
                    port.joinsSwitches() && port.node.index < requireNonNull(port.peer).node.index);
    return new SubnetView(routing, conditions, probes(cables, keys), probes(silent.stream(), keys));
  }

  private static List<LinkProbe> probes(Stream<KnownPort> exits, List<Long> keys) {
    return exits
        .filter(exit -> exit.agent.route().hops() < SmpFields.MAX_HOPS)
        .map(exit -> new LinkProbe(exit.end(), exit.agent.route(), keys))
        .toList();
  }
}
