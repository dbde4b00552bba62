package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EADDRNOTAVAIL;
import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.ENETUNREACH;
import static io.verbena.linux.Errno.ENODEV;

import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SaMulticastClient;
import io.verbena.host.HostLink;
import io.verbena.host.HostRoute;
import io.verbena.link.LocalPort;
import io.verbena.link.Route;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.adapter.DeviceList;
import io.verbena.shim.adapter.GidTable;
import io.verbena.shim.adapter.HostAdapters;
import io.verbena.shim.adapter.LinkLayer;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Picks one of a program's RoCE devices for an IP address, by the host's routes. It sends nothing.
 */
final class HostAddressResolver implements AddressResolver {
  private final HostAdapters host;
  private final DeviceList devices;

  HostAddressResolver(HostAdapters host, DeviceList devices) {
    this.host = host;
    this.devices = devices;
  }

  private Stream<RoceLinkLayer> links() {
    return devices.adapters().stream().map(adapter -> (RoceLinkLayer) adapter.link());
  }

  private Optional<RoceLinkLayer> linkWith(IpEndpoint end) {
    return links().filter(link -> link.table().has(end.ip()) && isInScope(end, link)).findFirst();
  }

  private static boolean isInScope(IpEndpoint end, RoceLinkLayer link) {
    return end.scope() == 0
        || !HostLink.needsScope(end.ip().toAddress())
        || end.scope() == link.interfaceIndex();
  }

  @Override
  public @Nullable AddressVector ownPath(IpEndpoint end) {
    return linkWith(end).map(link -> link.table().path(end.ip(), end.ip())).orElse(null);
  }

  @Override
  public @Nullable LinkLayer linkOf(AddressVector path) {
    return links().filter(link -> link.isSourceOf(path)).findFirst().orElse(null);
  }

  @Override
  public int defaultPkeyIndex() {
    return 0;
  }

  @Override
  public Runnable findRoute(
      ResolvedPath resolved,
      Duration limit,
      Consumer<ResolvedPath> found,
      Consumer<String> failed) {
    found.accept(resolved);
    return () -> {};
  }

  /** The host joins when a queue pair is attached. */
  @Override
  public Runnable join(
      AddressVector from, Gid group, int trafficClass, SaMulticastClient.Member member) {
    GidTable gids = ((RoceLinkLayer) requireLinkOf(from)).table();
    member.joined(gids.path(gids.sourceFor(group), group).withTrafficClass(trafficClass));
    return () -> {};
  }

  @Override
  public void checkLocal(IpEndpoint end) {
    InetAddress address = end.ip().toAddress();
    if (end.isAny() || address.isLoopbackAddress() || linkWith(end).isPresent()) {
      return;
    }
    HostLink owner =
        host.links()
            .owning(address)
            .orElseThrow(
                () ->
                    new ErrnoException(
                        EADDRNOTAVAIL,
                        "%s is not an address of this host.",
                        address.getHostAddress()));
    throw elsewhere(address.getHostAddress() + " is on", owner.name());
  }

  private ErrnoException elsewhere(String what, String name) {
    return new ErrnoException(
        ENODEV,
        "%s %s, and this program has devices only on %s. Use `verbena run --interface %2$s`.",
        what,
        name,
        links().map(RoceLinkLayer::name).collect(Collectors.joining(", ")));
  }

  /**
   * This host's other addresses, loopback's among them, are reached by a device talking to itself.
   */
  @Override
  public ResolvedPath resolve(IpEndpoint bound, IpEndpoint to) {
    Gid destination = to.ip();
    if (bound.ip().isIpv4() != destination.isIpv4() && !bound.isAny()) {
      throw new ErrnoException(
          EINVAL, "The source, %s, and the destination differ in IP version.", bound);
    }
    Optional<RoceLinkLayer> near = linkWith(bound);
    Optional<RoceLinkLayer> far = linkWith(to);
    if ((far.isPresent() && near.isEmpty()) || (far.isEmpty() && isSelf(destination))) {
      GidTable gids = far.or(() -> near).orElse(first()).table();
      Gid own = far.isPresent() ? destination : gids.primary();
      return resolved(bound.isAny() ? destination : bound.ip(), destination, gids.path(own, own));
    }
    if (bound.isAny()) {
      return byRoute(to);
    }
    GidTable gids =
        near.orElseThrow(
                () ->
                    new ErrnoException(
                        ENETUNREACH,
                        "%s cannot reach %s.",
                        bound,
                        destination.toAddress().getHostAddress()))
            .table();
    return resolved(bound.ip(), destination, gids.path(bound.ip(), destination));
  }

  private RoceLinkLayer first() {
    return links().findFirst().orElseThrow();
  }

  private ResolvedPath resolved(Gid source, Gid destination, AddressVector path) {
    LocalPort port = host.device().port();
    Route route = port.route(path);
    return new ResolvedPath(
        source,
        destination,
        path.withHopLimit(route.hopLimit()),
        0,
        port.pathMtuOf(route),
        new byte[0]);
  }

  /** On loopback itself, 127.0.0.2 and up are where Java programs open their own devices. */
  private boolean isSelf(Gid destination) {
    InetAddress address = destination.toAddress();
    return destination.equals(IpEndpoint.loopbackLike(destination))
        || (address.isLoopbackAddress()
            ? loopback().isEmpty()
            : host.links().owning(address).isPresent());
  }

  private Optional<RoceLinkLayer> loopback() {
    return linkWith(new IpEndpoint(IpEndpoint.loopbackLike(Gid.ofIpv4(0)), 0));
  }

  private ResolvedPath byRoute(IpEndpoint to) {
    Gid destination = to.ip();
    Optional<HostRoute> route = HostRoute.find(null, destination, 0);
    Optional<IpEndpoint> preferred =
        route.map(HostRoute::source).map(ip -> new IpEndpoint(ip, 0, route.get().interfaceIndex()));
    if (HostLink.needsScope(destination.toAddress())) {
      return from(
          links().filter(link -> isInScope(to, link)).findFirst().orElse(first()), destination);
    }
    if (destination.isMulticast()) {
      return from(preferred.flatMap(this::linkWith).orElse(first()), destination);
    }
    String name = destination.toAddress().getHostAddress();
    if (route.isEmpty()) {
      throw new ErrnoException(ENETUNREACH, "This host has no route to %s.", name);
    }
    int through = route.get().interfaceIndex();
    return preferred
        .flatMap(
            end ->
                linkWith(end)
                    .map(
                        link ->
                            resolved(
                                end.ip(), destination, link.table().path(end.ip(), destination))))
        .or(
            () ->
                links()
                    .filter(link -> link.interfaceIndex() == through || isOnLink(link, destination))
                    .findFirst()
                    .map(link -> from(link, destination)))
        .orElseThrow(
            () ->
                elsewhere(
                    "The route to " + name + " is through",
                    host.links()
                        .withIndex(through)
                        .map(HostLink::name)
                        .orElse("another interface")));
  }

  /** Two interfaces can be on one subnet, and the host's usual route then takes only the first. */
  private static boolean isOnLink(RoceLinkLayer link, Gid destination) {
    return HostRoute.entry(null, destination, link.interfaceIndex())
        .filter(route -> route.interfaceIndex() == link.interfaceIndex() && !route.gateway())
        .isPresent();
  }

  private ResolvedPath from(RoceLinkLayer link, Gid destination) {
    Gid source = link.table().sourceFor(destination);
    if (source.isIpv4() != destination.isIpv4()) {
      throw new ErrnoException(
          ENETUNREACH,
          "%s has no address of the IP version of %s.",
          link.name(),
          destination.toAddress().getHostAddress());
    }
    return resolved(source, destination, link.table().path(source, destination));
  }
}
