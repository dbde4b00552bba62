package io.verbena.host;

import io.verbena.link.LocalAddress;
import io.verbena.link.RouteTable;
import io.verbena.verbs.Gid;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Linux's routes, for a device. A look-up takes no lock in the kernel and never waits, so an engine
 * makes it itself, once for each peer and second.
 */
public final class HostRouteTable implements RouteTable {
  private static final int MOST_PEERS = 4096;

  /** The kernel learns a path's MTU from ICMP without telling anybody. */
  private static final long LIFE_NANOS = 1_000_000_000;

  private record Key(LocalAddress source, Gid destination) {}

  private final Map<Key, Entry> known = new HashMap<>();
  private final Map<Gid, Gid> sources = new HashMap<>();
  private HostLinks links;
  private long emptiedNanos;

  public HostRouteTable(HostLinks links) {
    this.links = links;
  }

  /** The host has changed. */
  public synchronized void update(HostLinks now) {
    links = now;
    forget();
  }

  private void forget() {
    known.clear();
    sources.clear();
    emptiedNanos = System.nanoTime();
  }

  private void forgetIfOld() {
    if (known.size() + sources.size() >= MOST_PEERS
        || System.nanoTime() - emptiedNanos > LIFE_NANOS) {
      forget();
    }
  }

  @Override
  public synchronized Gid sourceFor(Gid destination) {
    forgetIfOld();
    return sources.computeIfAbsent(
        destination,
        _ -> HostRoute.find(null, destination, 0).map(HostRoute::source).orElse(Gid.ZERO));
  }

  @Override
  public synchronized Entry find(LocalAddress source, Gid destination) {
    forgetIfOld();
    return known.computeIfAbsent(new Key(source, destination), _ -> lookUp(source, destination));
  }

  private Entry lookUp(LocalAddress source, Gid destination) {
    int own = source.interfaceIndex();
    Optional<HostRoute> usual =
        HostRoute.find(
            source.gid(), destination, HostLink.needsScope(destination.toAddress()) ? own : 0);
    if (usual.isEmpty()) {
      return Entry.direct(source);
    }
    boolean named =
        !usual.get().local()
            && usual.get().interfaceIndex() != own
            && canLeaveByOwn(source, destination);
    HostRoute route =
        named ? HostRoute.find(source.gid(), destination, own).orElse(usual.get()) : usual.get();
    int linkMtu =
        links.withIndex(route.interfaceIndex()).map(HostLink::mtu).orElse(source.interfaceMtu());
    return new Entry(
        route.mtu() == 0 ? linkMtu : Math.min(route.mtu(), linkMtu),
        route.hopLimit() == 0 ? Entry.DEFAULT_HOP_LIMIT : Math.clamp(route.hopLimit(), 1, 255),
        named ? own : 0,
        route.local());
  }

  /** A route with several next hops is left to spread connections over them. */
  private static boolean canLeaveByOwn(LocalAddress source, Gid destination) {
    return HostRoute.entry(source.gid(), destination, source.interfaceIndex())
            .filter(route -> route.interfaceIndex() == source.interfaceIndex())
            .isPresent()
        && HostRoute.entry(source.gid(), destination, 0).filter(HostRoute::multipath).isEmpty();
  }
}
