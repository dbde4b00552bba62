package io.verbena.sm.routing;

import java.util.List;
import java.util.Set;

/**
 * What the operator asked of routing.
 *
 * @param engines from {@link RoutingEngine#names}, to be tried in turn; none to let the topology
 *     decide
 * @param roots the node GUIDs of the top switches, or of adapters on them; none to find them
 */
public record RoutingOptions(List<String> engines, Set<Long> roots, boolean allowCreditLoops) {
  public static final RoutingOptions AUTOMATIC = new RoutingOptions(List.of(), Set.of(), false);

  public RoutingOptions {
    engines = List.copyOf(engines);
    roots = Set.copyOf(roots);
  }
}
