package io.verbena.host;

import io.verbena.link.LocalAddress;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.math.BigInteger;
import java.net.BindException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The host's interfaces at one moment, and which of them get a device when none is named.
 *
 * @param all by index
 * @param defaultIndex that of the default route's interface, or 0
 */
public record HostLinks(List<HostLink> all, int defaultIndex) {
  public HostLinks {
    all = all.stream().sorted(Comparator.comparingInt(HostLink::index)).toList();
  }

  /** Asks the host. That may block, so a data loop leaves it to the conductor. */
  public static HostLinks read() {
    return Netlink.isAvailable()
        ? new HostLinks(NetlinkLinks.read(), HostRoute.defaultInterface())
        : new HostLinks(readPortably(), 0);
  }

  private static List<HostLink> readPortably() {
    List<HostLink> links = new ArrayList<>();
    try {
      for (NetworkInterface one : NetworkInterface.networkInterfaces().toList()) {
        links.add(
            new HostLink(
                one.getName(),
                one.getIndex(),
                one.isLoopback() ? HostLink.Kind.LOOPBACK : HostLink.Kind.ORDINARY,
                one.isUp() ? HostLink.LinkState.UP : HostLink.LinkState.DOWN,
                one.getMTU(),
                macOf(one.getHardwareAddress()),
                one.inetAddresses()
                    .map(address -> HostLink.scoped(Gid.of(address), one.getIndex()))
                    .toList(),
                Set.of()));
      }
    } catch (SocketException _) {
      // Java throws this if no interface has an address.
    }
    return links;
  }

  static long macOf(byte @Nullable [] hardware) {
    return hardware == null || hardware.length != 6 ? 0 : new BigInteger(1, hardware).longValue();
  }

  public Optional<HostLink> named(String name) {
    return all.stream().filter(link -> link.name().equals(name)).findFirst();
  }

  public Optional<HostLink> withIndex(int index) {
    return all.stream().filter(link -> link.index() == index).findFirst();
  }

  /**
   * Those that lead to other hosts: the default route's first, then those with a carrier. One that
   * has only a link-local address counts if there is no better one.
   */
  public List<HostLink> outward() {
    List<HostLink> usable =
        all.stream()
            .filter(HostLink::isUsable)
            .filter(
                link ->
                    link.leadsToOtherHosts()
                        || (link.index() == defaultIndex && link.kind() != HostLink.Kind.LOOPBACK))
            .sorted(
                Comparator.comparing((HostLink link) -> link.index() != defaultIndex)
                    .thenComparing(link -> link.state() != HostLink.LinkState.UP))
            .toList();
    List<HostLink> routable = usable.stream().filter(HostLink::hasRoutableAddress).toList();
    return routable.isEmpty() ? usable : routable;
  }

  /** {@link #outward}, or loopback if there are none. */
  public List<HostLink> forDevices() {
    return outward().isEmpty()
        ? all.stream()
            .filter(link -> link.isUsable() && link.kind() == HostLink.Kind.LOOPBACK)
            .toList()
        : outward();
  }

  /** The addresses that a device can be opened on, in rxe's order within each interface. */
  public List<LocalAddress> usableAddresses() {
    return all.stream()
        .filter(HostLink::isUsable)
        .flatMap(link -> link.settledEntries().stream())
        .toList();
  }

  /** The interface that has an address. */
  public Optional<HostLink> owning(InetAddress address) {
    int scope =
        address instanceof Inet6Address ipv6 && HostLink.needsScope(address)
            ? ipv6.getScopeId()
            : 0;
    return all.stream()
        .filter(link -> scope == 0 || scope == link.index())
        .filter(link -> link.answersOn(address))
        .max(
            Comparator.comparing(HostLink::isUsable)
                .thenComparing(link -> link.kind() != HostLink.Kind.LOOPBACK));
  }

  /** The entry of one address. */
  public LocalAddress find(InetAddress address) throws BindException {
    Optional<HostLink> link = owning(address).filter(HostLink::isUsable);
    if (link.isEmpty()) {
      throw new BindException(
          "%s is not an address of this host on an interface that is up. Use one of %s."
              .formatted(
                  address.getHostAddress(),
                  usableAddresses().stream()
                      .map(entry -> entry.address().getHostAddress())
                      .toList()));
    }
    return link.get().entry(HostLink.scoped(Gid.of(address), link.get().index()));
  }

  /** The interface whose address this host would use to reach a peer. */
  public HostLink reaching(InetAddress peer) throws NoRouteToHostException {
    if (peer instanceof Inet6Address ipv6 && HostLink.needsScope(peer) && ipv6.getScopeId() != 0) {
      return withIndex(ipv6.getScopeId()).orElseThrow(() -> noRouteTo(peer));
    }
    try (DatagramChannel probe = DatagramChannel.open()) {
      probe.connect(new InetSocketAddress(peer, DeviceOptions.ROCE_V2_PORT));
      return owning(((InetSocketAddress) probe.getLocalAddress()).getAddress())
          .orElseThrow(() -> noRouteTo(peer));
    } catch (IOException | UnsupportedAddressTypeException _) {
      throw noRouteTo(peer);
    }
  }

  private static NoRouteToHostException noRouteTo(InetAddress peer) {
    return new NoRouteToHostException("This host has no route to " + peer.getHostAddress() + ".");
  }
}
