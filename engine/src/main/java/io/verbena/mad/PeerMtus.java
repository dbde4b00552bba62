package io.verbena.mad;

import io.verbena.link.Route;
import io.verbena.timer.Timers;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;

/**
 * The path MTUs that peers have named in their questions. A peer sends by that MTU as soon as it is
 * answered, which may be before a queue pair here has asked, or is even in RTR.
 */
final class PeerMtus {
  private static final int MOST_PEERS = 1024;
  private static final long LIFE_NANOS = 10_000_000_000L;

  private record Peer(Route.FarEnd farEnd, int gidIndex) {
    Peer(Route route) {
      this(route.farEnd(), route.gidIndex());
    }
  }

  private record Heard(int mtu, long nanos) {}

  private final Timers timers;
  private final LinkedHashMap<Peer, Heard> recent = new LinkedHashMap<>();
  private final Map<Peer, Set<IntConsumer>> watchers = new HashMap<>();

  PeerMtus(Timers timers) {
    this.timers = timers;
  }

  /** Notes the MTU that both ends carry, or 0 if the peer has not said. */
  void heard(Route route, int mtu) {
    Peer peer = new Peer(route);
    recent.putLast(peer, new Heard(mtu, timers.now()));
    if (recent.size() > MOST_PEERS) {
      recent.pollFirstEntry();
    }
    List.copyOf(watchers.getOrDefault(peer, Set.of())).forEach(watcher -> watcher.accept(mtu));
  }

  /** Tells a watcher what a peer has lately said, and what it says next. Returns what ends that. */
  Runnable watch(Route route, IntConsumer watcher) {
    Peer peer = new Peer(route);
    Heard heard = recent.get(peer);
    if (heard != null && timers.now() - heard.nanos < LIFE_NANOS) {
      watcher.accept(heard.mtu);
    }
    watchers.computeIfAbsent(peer, _ -> new LinkedHashSet<>()).add(watcher);
    return () ->
        watchers.computeIfPresent(
            peer, (_, all) -> all.remove(watcher) && all.isEmpty() ? null : all);
  }
}
