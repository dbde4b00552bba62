package io.verbena.udp;

import io.verbena.link.LocalAddress;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Mtu;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The host's addresses, and which of them a device takes when it is not told. */
public final class HostAddresses {
  private static final Path ROUTES = Path.of("/proc/net/route");

  private static final Path IPV6_ADDRESSES = Path.of("/proc/net/if_inet6");

  private HostAddresses() {}

  /** In rxe's order within each interface: link-local, IPv4, IPv6. */
  public static List<GidEntry> usable() throws SocketException {
    List<GidEntry> entries = new ArrayList<>();
    for (NetworkInterface candidate : interfaces()) {
      entries.addAll(of(candidate));
    }
    return List.copyOf(entries);
  }

  /** The interfaces that are up, with an MTU that a packet fits. */
  public static List<NetworkInterface> interfaces() throws SocketException {
    List<NetworkInterface> up = new ArrayList<>();
    try {
      for (NetworkInterface candidate : NetworkInterface.networkInterfaces().toList()) {
        if (candidate.isUp() && candidate.getMTU() >= Mtu.MTU_256.bytes() + LocalAddress.HEADROOM) {
          up.add(candidate);
        }
      }
    } catch (SocketException e) {
      throw new SocketException("No network interface is up (" + e.getMessage() + ").", e);
    }
    up.sort(Comparator.comparingInt(NetworkInterface::getIndex));
    return up;
  }

  private static List<LocalAddress> of(NetworkInterface network) throws SocketException {
    return of(network, unsettled(readLines(IPV6_ADDRESSES), network.getName()));
  }

  /** All addresses of an interface, in rxe's order, even those that are not yet settled. */
  public static List<LocalAddress> allOf(NetworkInterface network) throws SocketException {
    return of(network, Set.of());
  }

  private static List<LocalAddress> of(NetworkInterface network, Set<Gid> unsettled)
      throws SocketException {
    int mtu = network.getMTU();
    return network
        .inetAddresses()
        .filter(address -> !unsettled.contains(Gid.of(address)))
        .map(address -> new LocalAddress(plain(address), network.getName(), mtu))
        .sorted(
            Comparator.comparing((LocalAddress entry) -> !needsScope(entry.address()))
                .thenComparing(entry -> !entry.gid().isIpv4()))
        .toList();
  }

  /** Java gives every IPv6 address of an interface a scope; only a link-local one needs it. */
  private static InetAddress plain(InetAddress address) {
    return needsScope(address) ? address : Gid.of(address).toAddress();
  }

  static boolean needsScope(InetAddress address) {
    return address instanceof Inet6Address && address.isLinkLocalAddress();
  }

  /** The entry of one address. Linux answers on all of 127/8, though only 127.0.0.1 is listed. */
  static LocalAddress find(InetAddress address) throws SocketException {
    List<GidEntry> usable = usable();
    int scope = address instanceof Inet6Address ipv6 ? ipv6.getScopeId() : 0;
    for (GidEntry entry : usable) {
      boolean sameLink =
          scope == 0 || !needsScope(entry.address()) || scopeOf(entry.address()) == scope;
      if (entry.address().equals(address) && sameLink) {
        return (LocalAddress) entry;
      }
    }
    for (GidEntry entry : usable) {
      if (address instanceof Inet4Address
          && address.isLoopbackAddress()
          && entry.address().isLoopbackAddress()) {
        return new LocalAddress(address, entry.interfaceName(), entry.interfaceMtu());
      }
    }
    throw new BindException(
        "%s is not an address of this host on an interface that is up. Use one of %s."
            .formatted(
                address.getHostAddress(),
                usable.stream().map(entry -> entry.address().getHostAddress()).toList()));
  }

  static int scopeOf(InetAddress address) {
    return needsScope(address) ? ((Inet6Address) address).getScopeId() : 0;
  }

  /** The default route's interface, else the only one besides loopback; empty if neither. */
  static List<LocalAddress> ofDefaultInterface() throws SocketException {
    Optional<NetworkInterface> chosen = defaultInterface();
    return chosen.isPresent() ? of(chosen.get()) : List.of();
  }

  public static Optional<NetworkInterface> defaultInterface() throws SocketException {
    List<NetworkInterface> outward = new ArrayList<>();
    for (NetworkInterface candidate : interfaces()) {
      if (!candidate.isLoopback() && candidate.inetAddresses().findAny().isPresent()) {
        outward.add(candidate);
      }
    }
    Optional<String> routed = defaultRouteInterface(readLines(ROUTES));
    for (NetworkInterface candidate : outward) {
      if (outward.size() == 1 || routed.equals(Optional.of(candidate.getName()))) {
        return Optional.of(candidate);
      }
    }
    return Optional.empty();
  }

  /**
   * The IPv6 addresses that are listed but cannot be bound, because the host does not yet know them
   * to be unique. The columns are address, index, prefix length, scope, flags and interface.
   */
  static Set<Gid> unsettled(List<String> addresses, String interfaceName) {
    int tentative = 0x40;
    return addresses.stream()
        .map(line -> line.split("\\s+", -1))
        .filter(
            row ->
                row.length > 5
                    && row[5].equals(interfaceName)
                    && (Long.parseLong(row[4], 16) & tentative) != 0)
        .map(row -> Gid.of(HexFormat.of().parseHex(row[0])))
        .collect(Collectors.toSet());
  }

  private static List<String> readLines(Path file) {
    try {
      return Files.readAllLines(file, StandardCharsets.ISO_8859_1);
    } catch (IOException _) {
      return List.of(); // Not Linux.
    }
  }

  /** The columns are interface, destination, gateway, flags, references, use, metric and mask. */
  static Optional<String> defaultRouteInterface(List<String> routes) {
    return routes.stream()
        .map(line -> line.split("\\s+", -1))
        .filter(route -> route.length > 7 && (route[1] + route[7]).matches("0{16}"))
        .min(Comparator.comparingLong(route -> Long.parseLong(route[6])))
        .map(route -> route[0]);
  }

  static NetworkInterface interfaceOf(LocalAddress address) throws SocketException {
    NetworkInterface found = NetworkInterface.getByName(address.interfaceName());
    if (found == null) {
      throw new SocketException("The interface " + address.interfaceName() + " is gone.");
    }
    return found;
  }
}
