package io.verbena.link;

import io.verbena.engine.Refusal;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import java.net.InetAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A device's port.
 *
 * @param receiveBufferBytes what the kernel lets queue on one socket
 */
public record LocalPort(
    List<GidEntry> gids,
    List<Integer> pkeys,
    int udpPort,
    IoMode io,
    boolean reachesStandardPeers,
    List<String> caveats,
    int receiveBufferBytes)
    implements Port {
  @Override
  public Mtu activeMtu() {
    return gids.stream().map(GidEntry::activeMtu).min(Comparator.naturalOrder()).orElseThrow();
  }

  /**
   * How many packets fit a peer's socket buffer, if it is like ours. The kernel charges a lone
   * packet about twice its size.
   */
  public int packetsPerBuffer(int mtu) {
    return Math.max(1, receiveBufferBytes / (mtu + Math.max(mtu, 1024) + 256));
  }

  /** Whether the link's switches stamp {@link Telemetry} on the packets that ask for it. */
  public boolean stampsTelemetry() {
    return io == IoMode.SIMULATED;
  }

  public int mtuOf(int gidIndex) {
    return gids.get(gidIndex).activeMtu().bytes();
  }

  /** Writes the DETH of a datagram from this port. */
  public void setDeth(Packet packet, int qkey, int sourceQp) {
    packet.deth().set(qkey, sourceQp);
    if (udpPort != DeviceOptions.ROCE_V2_PORT) {
      packet.deth().askForReplyAtSourcePort();
    }
  }

  /** The way back to the sender of a datagram. */
  public AddressVector pathBackTo(Arrival arrival) {
    return AddressVector.to(arrival.source())
        .withSourceGidIndex(arrival.gidIndex())
        .withUdpPort(arrival.replyPort());
  }

  /** Finds the local end of a path, or refuses it with the reason. */
  public Route route(AddressVector path) {
    int index = path.sourceGidIndex().orElseGet(() -> bestSourceFor(path.destination()));
    if (index >= gids.size()) {
      throw Refusal.invalid("source GID index " + index + " is not in the table: " + table() + ".");
    }
    Gid source = gids.get(index).gid();
    if (source.isIpv4() != path.destination().isIpv4()) {
      throw Refusal.invalid(
          "%s is %s, and source GID %d is not. Use a GID of that family, or open the device on one: %s."
              .formatted(path, path.destination().isIpv4() ? "IPv4" : "IPv6", index, table()));
    }
    return new Route(
        index,
        source,
        path.destination(),
        path.udpPort(),
        path.trafficClass(),
        Math.max(1, path.hopLimit()));
  }

  /** Prefers the same family, then the same scope, then the longest common prefix. */
  private int bestSourceFor(Gid destination) {
    InetAddress target = destination.toAddress();
    Comparator<GidEntry> fit =
        Comparator.comparing((GidEntry entry) -> entry.gid().isIpv4() == destination.isIpv4())
            .thenComparing(e -> e.address().isLoopbackAddress() == target.isLoopbackAddress())
            .thenComparing(e -> e.address().isLinkLocalAddress() == target.isLinkLocalAddress())
            .thenComparingInt(
                e -> destination.isMulticast() ? 0 : commonPrefix(e.gid(), destination));
    return gids.indexOf(Collections.max(gids, fit));
  }

  private static int commonPrefix(Gid a, Gid b) {
    return a.high() != b.high()
        ? Long.numberOfLeadingZeros(a.high() ^ b.high())
        : 64 + Long.numberOfLeadingZeros(a.low() ^ b.low());
  }

  private String table() {
    return IntStream.range(0, gids.size())
        .mapToObj(index -> index + " is " + gids.get(index).address().getHostAddress())
        .collect(Collectors.joining(", "));
  }
}
