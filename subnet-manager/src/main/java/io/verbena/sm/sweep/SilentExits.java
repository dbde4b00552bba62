package io.verbena.sm.sweep;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The ports with a link by which nothing answers. Each try costs a sweep all its timeouts, so a
 * running subnet tries one again only where a node would otherwise be lost.
 */
final class SilentExits {
  private final KnownFabric fabric;
  private final SweepFailures failures;

  /** Those that the latest walk came to. */
  private final Set<KnownPort> met = new LinkedHashSet<>();

  /** How often this discovery has tried each. */
  private final Map<KnownPort, Integer> tries = new HashMap<>();

  /** Those whose cables were in use until this discovery. */
  private final Set<KnownPort> fresh = new HashSet<>();

  private final List<KnownPort> toRetry = new ArrayList<>();

  SilentExits(KnownFabric fabric, SweepFailures failures) {
    this.fabric = fabric;
    this.failures = failures;
  }

  void startDiscovery() {
    fresh.clear();
    tries.clear();
    toRetry.clear();
  }

  void startWalk() {
    toRetry.forEach(exit -> exit.silent = false);
    toRetry.clear();
    met.clear();
  }

  /** Notes one that a walk has passed by. */
  void pass(KnownPort exit) {
    met.add(exit);
  }

  /** Notes that a probe got no answer, although the port's own node still answers. */
  void add(KnownPort exit) {
    KnownPort peer = exit.peer;
    setAside(exit);
    if (peer != null && peer.node.isSwitch()) {
      setAside(peer);
      fresh.add(exit);
    }
    tries.merge(exit, 1, Integer::sum);
  }

  /** Has later sweeps pass a port by. */
  void setAside(KnownPort exit) {
    fabric.unlink(exit);
    exit.unverified = false;
    exit.silent = true;
    met.add(exit);
  }

  /** The end port that was last behind an exit, or else the exit itself. */
  private static KnownPort behind(KnownPort exit) {
    return exit.formerPeer == null ? exit : exit.formerPeer.endPort();
  }

  /** The ports that are silent still, of nodes that are in the subnet. */
  List<KnownPort> all() {
    return met.stream()
        .filter(exit -> exit.silent && exit.equals(fabric.port(exit.end())))
        .toList();
  }

  /**
   * Names what a walk has met, and returns whether another walk should try any again.
   *
   * @param isReached whether that walk has heard from an end port
   */
  boolean review(Predicate<KnownPort> isReached, boolean patient) {
    Map<KnownPort, Integer> byNode = new HashMap<>();
    tries.forEach((exit, count) -> byNode.merge(behind(exit), count, Integer::sum));
    boolean switchLost =
        !met.isEmpty()
            && fabric.switches().stream().anyMatch(node -> !isReached.test(node.port(0)));
    for (KnownPort exit : all()) {
      KnownPort former = exit.formerPeer;
      KnownPort far = behind(exit);
      boolean reached = former != null && isReached.test(far);
      boolean atStake = former != null && !reached && far.equals(fabric.endPort(far.guid));
      int tried = tries.getOrDefault(exit, 0);
      boolean again;
      if (tried == 0) {
        // It may have healed unnoticed, and be the way to what this walk has lost.
        again = atStake || (switchLost && !reached && (former == null || far.node.isSwitch()));
      } else if (atStake) {
        again = byNode.getOrDefault(far, 0) < SweepFailures.ATTEMPTS_FOR_EACH;
      } else {
        again = tried < (patient ? SweepFailures.ATTEMPTS_FOR_EACH : fresh.contains(exit) ? 2 : 1);
      }
      if (again) {
        toRetry.add(exit);
      }
      failures.addSettled(describe(exit, reached));
    }
    return !toRetry.isEmpty();
  }

  private static String describe(KnownPort exit, boolean reached) {
    KnownPort former = exit.formerPeer;
    if (former != null && former.node.isSwitch() && reached) {
      return "The link from %s is up but silent, and is not used."
          .formatted(KnownCable.of(exit, former));
    } else if (former != null && former.node.isSwitch()) {
      return former.node + " does not answer over any link, and is left out.";
    }
    return "The node behind %s%s does not answer, and is left out."
        .formatted(exit, former == null ? "" : ", which was " + former.node + ",");
  }
}
