package io.verbena.host;

import io.verbena.link.LocalAddress;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A network interface, as it was when the host was asked.
 *
 * @param mac its six bytes, or 0 if it has none
 * @param addresses in rxe's order: link-local, IPv4, IPv6
 * @param tentative the IPv6 addresses that the host does not yet know to be unique
 */
public record HostLink(
    String name,
    int index,
    Kind kind,
    LinkState state,
    int mtu,
    long mac,
    List<InetAddress> addresses,
    Set<InetAddress> tentative) {
  /** What an interface is for. */
  public enum Kind {
    ORDINARY,
    LOOPBACK,
    /** A port of a bridge or a bond, whose traffic is its master's. */
    PORT
  }

  /** Whether an interface is switched on, and has a carrier. */
  public enum LinkState {
    DOWN,
    NO_CARRIER,
    UP
  }

  /** The names that container engines, their network plugins and libvirt give to their own. */
  private static final Pattern FOR_GUESTS =
      Pattern.compile(
          "docker.*|br-\\p{XDigit}{12}|(cni|podman|virbr|lxcbr|lxdbr|incusbr|cbr|tunl|mpqemubr|vboxnet|vmnet)[-\\d].*|(flannel|cali|cilium_|kube-|nodelocaldns).*|vxlan.*\\.calico|weave");

  public HostLink {
    addresses =
        addresses.stream()
            .sorted(
                Comparator.comparing((InetAddress address) -> !needsScope(address))
                    .thenComparing(address -> address instanceof Inet6Address))
            .toList();
  }

  public static boolean needsScope(InetAddress address) {
    return address instanceof Inet6Address && address.isLinkLocalAddress();
  }

  /** An address of an interface, with the scope that only a link-local one needs. */
  static InetAddress scoped(Gid gid, int index) {
    try {
      return needsScope(gid.toAddress())
          ? Inet6Address.getByAddress(null, gid.toBytes(), index)
          : gid.toAddress();
    } catch (UnknownHostException e) {
      throw new AssertionError("a GID has 16 bytes", e);
    }
  }

  /** Whether it is switched on, with an address and an MTU that a packet fits. */
  public boolean isUsable() {
    return state != LinkState.DOWN
        && !addresses.isEmpty()
        && mtu >= Mtu.MTU_256.bytes() + LocalAddress.HEADROOM;
  }

  boolean leadsToOtherHosts() {
    return kind == Kind.ORDINARY && !FOR_GUESTS.matcher(name).matches();
  }

  boolean hasRoutableAddress() {
    return !addresses.stream().allMatch(HostLink::needsScope);
  }

  /** Linux answers on all of 127/8, though only one is listed. */
  public boolean answersOn(InetAddress address) {
    return addresses.contains(address)
        || (kind == Kind.LOOPBACK
            && address instanceof Inet4Address
            && address.isLoopbackAddress());
  }

  /** One of its addresses, as an entry of a GID table. */
  public LocalAddress entry(InetAddress address) {
    return new LocalAddress(
        address,
        name,
        index,
        mtu,
        state == LinkState.UP ? LocalAddress.State.UP : LocalAddress.State.NO_CARRIER);
  }

  public List<LocalAddress> entries() {
    return addresses.stream().map(this::entry).toList();
  }

  /** Those that any socket can be bound to. */
  public List<LocalAddress> settledEntries() {
    return addresses.stream()
        .filter(address -> !tentative.contains(address))
        .map(this::entry)
        .toList();
  }
}
