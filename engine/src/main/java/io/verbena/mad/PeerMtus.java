package io.verbena.mad;

import io.verbena.link.Route;
import io.verbena.qp.CarriedMtus;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The path MTUs that peers have last named. A peer sends by them as soon as it is answered, which
 * may be any time before a queue pair here has asked, or is even in RTR.
 */
final class PeerMtus {
  private static final int MOST_PEERS = 1 << 14;

  private record Peer(Route.FarEnd farEnd, int gidIndex) {
    Peer(Route route) {
      this(route.farEnd(), route.gidIndex());
    }
  }

  private final LinkedHashMap<Peer, CarriedMtus> latest = new LinkedHashMap<>();
  private final Map<Peer, Set<Consumer<CarriedMtus>>> watchers = new HashMap<>();

  /** Notes the MTU that a peer's route carries, or 0 if the peer does not say. */
  void heard(Route route, int theirs) {
    Peer peer = new Peer(route);
    CarriedMtus both = new CarriedMtus(route.carriedMtu().bytes(), theirs);
    latest.putLast(peer, both);
    if (latest.size() > MOST_PEERS) {
      latest.pollFirstEntry();
    }
    List.copyOf(watchers.getOrDefault(peer, Set.of())).forEach(watcher -> watcher.accept(both));
  }

  /** Tells a watcher what a peer last said, and what it says next. Returns what ends that. */
  Runnable watch(Route route, Consumer<CarriedMtus> watcher) {
    Peer peer = new Peer(route);
    CarriedMtus both = latest.get(peer);
    if (both != null) {
      watcher.accept(both);
    }
    watchers.computeIfAbsent(peer, _ -> new LinkedHashSet<>()).add(watcher);
    return () ->
        watchers.computeIfPresent(
            peer, (_, all) -> all.remove(watcher) && all.isEmpty() ? null : all);
  }
}
