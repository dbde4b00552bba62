package io.verbena.link;

import io.verbena.packet.header.Packet;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A port on Ethernet.
 *
 * @param receiveBufferBytes what the kernel lets queue on one socket
 */
public record RocePort(
    List<GidEntry> gids,
    List<Integer> pkeys,
    int udpPort,
    IoMode io,
    boolean reachesStandardPeers,
    List<String> caveats,
    int receiveBufferBytes)
    implements LocalPort {
  @Override
  public Mtu activeMtu() {
    return gids.stream().map(GidEntry::activeMtu).min(Comparator.naturalOrder()).orElseThrow();
  }

  /**
   * How many packets fit a peer's socket buffer, if it is like ours. The kernel charges a lone
   * packet about twice its size.
   */
  @Override
  public int packetsPerBuffer(int mtu) {
    return packetsIn(receiveBufferBytes, mtu);
  }

  public static int packetsIn(int bufferBytes, int mtu) {
    return Math.max(1, bufferBytes / (mtu + Math.max(mtu, 1024) + 256));
  }

  @Override
  public boolean stampsTelemetry() {
    return io == IoMode.SIMULATED;
  }

  @Override
  public String explainMtu(int gidIndex, Mtu wanted) {
    GidEntry source = gids.get(gidIndex);
    return "(%1$s has MTU %2$d). Use %3$s %4$s, or raise %1$s's MTU to at least %5$d."
        .formatted(
            source.interfaceName(),
            source.interfaceMtu(),
            Attribute.PATH_MTU,
            source.activeMtu(),
            wanted.bytes() + LocalAddress.HEADROOM);
  }

  @Override
  public void setDeth(Packet packet, int qkey, int sourceQp) {
    packet.deth().set(qkey, sourceQp);
    if (udpPort != DeviceOptions.ROCE_V2_PORT) {
      packet.deth().askForReplyAtSourcePort();
    }
  }

  @Override
  public AddressVector pathBackTo(InboundPacket inbound) {
    return AddressVector.to(inbound.source())
        .withSourceGidIndex(inbound.gidIndex())
        .withUdpPort(inbound.replyPort());
  }

  @Override
  public Route route(AddressVector path) {
    if (!path.isGlobal()) {
      throw VerbsErrors.invalid(
          "the path to " + path + " has no GID, and Ethernet has no LIDs. Name the peer's GID.");
    }
    int index = path.sourceGidIndex().orElseGet(() -> bestSource(gids, path.destination()));
    if (index >= gids.size()) {
      throw VerbsErrors.invalid(
          "source GID index " + index + " is not in the table: " + table() + ".");
    }
    Gid source = gids.get(index).gid();
    if (source.isIpv4() != path.destination().isIpv4()) {
      throw VerbsErrors.invalid(
          "%s is %s, and source GID %d is not. Use a GID of that family, or open the device on one: %s."
              .formatted(path, path.destination().isIpv4() ? "IPv4" : "IPv6", index, table()));
    }
    return new Route(index, source, path.withLid(0).withHopLimit(Math.max(1, path.hopLimit())));
  }

  /** Prefers the same family, then the same scope, then the longest common prefix. */
  public static int bestSource(List<GidEntry> gids, Gid destination) {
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
