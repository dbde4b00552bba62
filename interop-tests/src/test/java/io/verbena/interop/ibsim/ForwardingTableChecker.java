package io.verbena.interop.ibsim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.ibsim.FabricReadback.End;
import io.verbena.interop.ibsim.FabricReadback.Link;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A second judge of tables that were read back, which shares no code with the router. Unlike
 * ibdmchk it also follows the routes from and to switches.
 */
final class ForwardingTableChecker {
  private final Map<String, Map<Integer, Integer>> tables;
  private final Map<String, Link> byExit = new HashMap<>();
  private final Map<Link, Set<Link>> waitsFor = new HashMap<>();

  /** Takes each switch's port for each LID, by its GUID. */
  ForwardingTableChecker(List<Link> links, Map<String, Map<Integer, Integer>> tables) {
    this.tables = tables;
    links.forEach(link -> byExit.put(link.from().guid() + "/" + link.from().port(), link));
  }

  void assertSound(int lmc) {
    Map<Integer, String> owners = new HashMap<>();
    for (Link link : byExit.values()) {
      End end = link.from();
      for (int i = 0; i < (end.isSwitch() ? 1 : 1 << lmc); i++) {
        owners.put(end.lid() + i, end.guid());
      }
    }
    owners.forEach((lid, owner) -> tables.keySet().forEach(start -> follow(start, lid, owner)));
    // What waits for nothing drains. What is left in the end waits in a ring.
    while (waitsFor.values().removeIf(next -> next.stream().noneMatch(waitsFor::containsKey))) {}
    assertThat(waitsFor.keySet()).as("links that lead into a credit loop").isEmpty();
  }

  private void follow(String start, int lid, String owner) {
    Link previous = null;
    String at = start;
    for (int hops = 0; !at.equals(owner); hops++) {
      Link link = byExit.get(at + "/" + tables.getOrDefault(at, Map.of()).get(lid));
      if (link == null || hops > tables.size()) {
        throw new AssertionError(
            "The route from %s to LID %d ends at %s".formatted(start, lid, at));
      }
      if (previous != null) {
        waitsFor.computeIfAbsent(previous, _ -> new HashSet<>()).add(link);
      }
      previous = link;
      at = link.to().guid();
    }
  }
}
