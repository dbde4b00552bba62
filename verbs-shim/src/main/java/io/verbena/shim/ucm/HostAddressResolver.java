package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EADDRNOTAVAIL;
import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.ENETUNREACH;
import static io.verbena.linux.Errno.ENODEV;

import io.verbena.cm.ResolvedPath;
import io.verbena.cm.SaMulticastClient;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.adapter.GidTable;
import io.verbena.shim.adapter.HostInterface;
import io.verbena.shim.adapter.RoceLinkLayer;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds a RoCE device's path to an IP address, by the host's routes. It sends nothing. */
final class HostAddressResolver implements AddressResolver {
  private final ServedAdapter adapter;
  private final HostInterface attachment;
  private final GidTable gids;

  HostAddressResolver(ServedAdapter adapter, RoceLinkLayer link) {
    this.adapter = adapter;
    this.attachment = link.attachment();
    this.gids = link.table();
  }

  @Override
  public @Nullable Gid gidOf(Gid ip) {
    return gids.has(ip) ? ip : null;
  }

  @Override
  public int defaultPkeyIndex() {
    return 0;
  }

  @Override
  public int interfaceIndex() {
    return attachment.index();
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
  public Runnable join(Gid group, int trafficClass, SaMulticastClient.Member member) {
    member.joined(resolve(IpEndpoint.anyLike(group), group).path().withTrafficClass(trafficClass));
    return () -> {};
  }

  @Override
  public void checkLocal(IpEndpoint end) {
    InetAddress address = end.ip().toAddress();
    if (end.isAny() || address.isLoopbackAddress() || gids.has(end.ip())) {
      return;
    }
    String name = interfaceWith(address);
    if (name == null) {
      throw new ErrnoException(
          EADDRNOTAVAIL, "%s is not an address of this host.", address.getHostAddress());
    }
    throw elsewhere(address.getHostAddress() + " is on", name);
  }

  private ErrnoException elsewhere(String what, String name) {
    String own = attachment.name();
    return name.equals(own)
        ? new ErrnoException(
            ENODEV,
            "%s %s, whose addresses have changed since the daemon started. Run `verbena stop`.",
            what,
            name)
        : new ErrnoException(
            ENODEV,
            "%s %s, and %s is on %s. Use `verbena run --interface %2$s`.",
            what,
            name,
            ServedAdapter.NAME,
            own);
  }

  private static @Nullable String interfaceWith(InetAddress address) {
    try {
      NetworkInterface found = NetworkInterface.getByInetAddress(address);
      return found == null ? null : found.getName();
    } catch (SocketException _) {
      return null;
    }
  }

  /**
   * This host's other addresses, loopback's among them, are reached by the device talking to
   * itself.
   */
  @Override
  public ResolvedPath resolve(IpEndpoint bound, Gid destination) {
    if (bound.ip().isIpv4() != destination.isIpv4() && !bound.isAny()) {
      throw new ErrnoException(
          EINVAL, "The source, %s, and the destination differ in IP version.", bound);
    }
    if (isSelf(destination)) {
      Gid own = gids.has(destination) ? destination : gids.primary();
      return resolved(bound.isAny() ? destination : bound.ip(), destination, gids.path(own, own));
    }
    Gid source = bound.isAny() ? sourceFor(destination) : bound.ip();
    if (!gids.has(source)) {
      throw new ErrnoException(
          ENETUNREACH, "%s cannot reach %s.", bound, destination.toAddress().getHostAddress());
    }
    return resolved(source, destination, gids.path(source, destination));
  }

  private ResolvedPath resolved(Gid source, Gid destination, AddressVector path) {
    return new ResolvedPath(
        source, destination, path, 0, adapter.device().port().activeMtu(), new byte[0]);
  }

  /** On loopback itself, 127.0.0.2 and up are where Java programs open their own devices. */
  private boolean isSelf(Gid destination) {
    InetAddress address = destination.toAddress();
    return gids.has(destination)
        || destination.equals(IpEndpoint.loopbackLike(destination))
        || (address.isLoopbackAddress()
            ? !gids.primary().toAddress().isLoopbackAddress()
            : interfaceWith(address) != null);
  }

  private Gid sourceFor(Gid destination) {
    InetAddress address = destination.toAddress();
    if (destination.isMulticast() || (!destination.isIpv4() && address.isLinkLocalAddress())) {
      return adapter.device().port().route(AddressVector.to(destination)).source();
    }
    InetAddress source;
    try (DatagramChannel probe = DatagramChannel.open()) {
      probe.connect(new InetSocketAddress(address, DeviceOptions.ROCE_V2_PORT));
      source = ((InetSocketAddress) probe.getLocalAddress()).getAddress();
    } catch (IOException | UnsupportedAddressTypeException _) {
      throw new ErrnoException(
          ENETUNREACH, "This host has no route to %s.", address.getHostAddress());
    }
    if (!gids.has(Gid.of(source))) {
      throw elsewhere(
          "The route to " + address.getHostAddress() + " is through",
          String.valueOf(interfaceWith(source)));
    }
    return Gid.of(source);
  }
}
