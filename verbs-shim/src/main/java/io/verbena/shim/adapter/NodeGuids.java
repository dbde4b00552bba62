package io.verbena.shim.adapter;

import io.verbena.host.HostLink;
import io.verbena.host.HostLinks;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.UUID;

/** Gives each interface a GUID that no other has, here or on another host. */
final class NodeGuids {
  private static final long LOCALLY_ADMINISTERED = 2L << 56;
  private static final long GROUP = 1L << 56;

  private NodeGuids() {}

  /**
   * The EUI-64 of its MAC, as on rxe. A tunnel has no MAC, and a VLAN has its parent's, so theirs
   * follow from their names and addresses.
   */
  static long of(HostLink link, HostLinks host) {
    long mac = link.mac();
    boolean borrowed =
        host.all().stream()
            .anyMatch(
                other ->
                    other.mac() == mac
                        && other.index() < link.index()
                        && other.kind() == HostLink.Kind.ORDINARY);
    if (link.kind() == HostLink.Kind.LOOPBACK || (mac != 0 && !borrowed)) {
      return (mac >>> 24 << 40 | 0xFFFEL << 24 | (mac & 0xFFFFFF)) ^ LOCALLY_ADMINISTERED;
    }
    String address =
        link.addresses().stream()
            .min(Comparator.comparing(HostLink::needsScope))
            .map(InetAddress::getHostAddress)
            .orElse("");
    UUID hash =
        UUID.nameUUIDFromBytes(
            String.join("/", link.name(), Long.toString(mac), address)
                .getBytes(StandardCharsets.UTF_8));
    return (hash.getLeastSignificantBits() & ~GROUP) | LOCALLY_ADMINISTERED;
  }
}
