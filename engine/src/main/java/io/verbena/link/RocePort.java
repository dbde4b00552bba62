package io.verbena.link;

import io.verbena.packet.header.Packet;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A port on Ethernet. It follows its host inside the first engine, and any thread may read it. */
public final class RocePort implements LocalPort {
  private static final int MOST_CAVEATS = 32;
  private static final int MOST_PEERS_WITHOUT_TRAINS = 1 << 16;

  /**
   * What stays as it was when the device opened.
   *
   * @param receiveBufferBytes what the kernel lets queue on one socket
   * @param trains whether one system call may send a run of packets
   * @param substitute whether the UDP port stands in for 4791 among this user's programs
   */
  public record Settings(
      List<Integer> pkeys,
      int udpPort,
      IoMode io,
      boolean reachesStandardPeers,
      int receiveBufferBytes,
      boolean trains,
      boolean substitute) {}

  private final Settings settings;
  private final RouteTable routes;
  private final PortShare share;
  private final List<Watcher> watchers = new ArrayList<>();
  private final Set<String> caveats = new CopyOnWriteArraySet<>();
  private final Set<Gid> withoutTrains = ConcurrentHashMap.newKeySet();
  private volatile Consumer<String> onCaveat = _ -> {};
  private volatile List<LocalAddress> addresses;

  public RocePort(
      List<LocalAddress> addresses, Settings settings, RouteTable routes, PortShare share) {
    this.addresses = List.copyOf(addresses);
    this.settings = settings;
    this.routes = routes;
    this.share = share;
  }

  /** Takes the host's news. An address must keep its index. */
  public void update(List<LocalAddress> now) {
    boolean wasActive = state() == State.ACTIVE;
    List<Gid> before = presentGids();
    addresses = List.copyOf(now);
    if (!presentGids().equals(before)) {
      raise(AsyncEvent.Type.GID_CHANGE, "The device's addresses have changed: " + table() + ".");
    }
    if (wasActive && state() != State.ACTIVE) {
      raise(AsyncEvent.Type.PORT_ERROR, explainUnusable(0));
    } else if (!wasActive && state() == State.ACTIVE) {
      raise(AsyncEvent.Type.PORT_ACTIVE, "The port is active.");
    }
  }

  private List<Gid> presentGids() {
    return addresses.stream().filter(LocalAddress::isPresent).map(LocalAddress::gid).toList();
  }

  private void raise(AsyncEvent.Type type, String explanation) {
    watchers.forEach(watcher -> watcher.event(type, explanation));
  }

  @Override
  public void watch(Watcher watcher) {
    watchers.add(watcher);
  }

  /** Why an entry of the GID table cannot be used, in a sentence; empty if it can. */
  String explainUnusable(int gidIndex) {
    LocalAddress entry = addresses.get(gidIndex);
    return switch (entry.state()) {
      case UP -> "";
      case NO_CARRIER -> entry.interfaceName() + " is down, or has lost its carrier.";
      case GONE ->
          "%s no longer has the address %s."
              .formatted(entry.interfaceName(), entry.address().getHostAddress());
    };
  }

  @Override
  public State state() {
    return addresses.stream().anyMatch(entry -> entry.state() == LocalAddress.State.UP)
        ? State.ACTIVE
        : State.DOWN;
  }

  /** The index of one of the port's present addresses, or -1. */
  int indexOf(Gid gid) {
    return indexOf(addresses, gid);
  }

  private static int indexOf(List<LocalAddress> gids, Gid gid) {
    return IntStream.range(0, gids.size())
        .filter(index -> gids.get(index).isPresent() && gids.get(index).gid().equals(gid))
        .findFirst()
        .orElse(-1);
  }

  public List<LocalAddress> addresses() {
    return addresses;
  }

  @Override
  public List<GidEntry> gids() {
    return List.copyOf(addresses);
  }

  @Override
  public List<Integer> pkeys() {
    return settings.pkeys;
  }

  @Override
  public int udpPort() {
    return settings.udpPort;
  }

  @Override
  public IoMode io() {
    return settings.io;
  }

  @Override
  public boolean reachesStandardPeers() {
    return settings.reachesStandardPeers;
  }

  public int receiveBufferBytes() {
    return settings.receiveBufferBytes;
  }

  @Override
  public PortShare share() {
    return share;
  }

  @Override
  public List<String> caveats() {
    return List.copyOf(caveats);
  }

  /** Called inside any engine. */
  public void addCaveat(String sentence) {
    if (caveats.size() < MOST_CAVEATS && caveats.add(sentence)) {
      onCaveat.accept(sentence);
    }
  }

  /** Names what to tell of each new caveat. */
  public void onCaveat(Consumer<String> action) {
    onCaveat = action;
  }

  public boolean sendsTrainsTo(Gid peer) {
    return settings.trains && (withoutTrains.isEmpty() || !withoutTrains.contains(peer));
  }

  /** Sends packets one by one to a peer from now on, for the reason that a clause gives. */
  public void stopTrainsTo(Gid peer, String because) {
    if (withoutTrains.size() < MOST_PEERS_WITHOUT_TRAINS && withoutTrains.add(peer)) {
      addCaveat(
          "Packets to %s go one by one, and more slowly, since %s."
              .formatted(peer.toAddress().getHostAddress(), because));
    }
  }

  @Override
  public int mtuOf(int gidIndex) {
    return addresses.get(gidIndex).activeMtu().bytes();
  }

  @Override
  public Mtu activeMtu() {
    return addresses.stream()
        .filter(LocalAddress::isPresent)
        .map(GidEntry::activeMtu)
        .min(Comparator.naturalOrder())
        .orElse(Mtu.MTU_256);
  }

  /**
   * How many packets fit a peer's socket buffer, if it is like ours. The kernel charges a lone
   * packet about twice its size.
   */
  @Override
  public int packetsPerBuffer(int mtu) {
    return packetsIn(receiveBufferBytes(), mtu);
  }

  public static int packetsIn(int bufferBytes, int mtu) {
    return Math.max(1, bufferBytes / (mtu + Math.max(mtu, 1024) + 256));
  }

  @Override
  public boolean stampsTelemetry() {
    return io() == IoMode.SIMULATED;
  }

  @Override
  public void setDeth(Packet packet, int qkey, int sourceQp) {
    packet.deth().set(qkey, sourceQp);
    if (udpPort() != DeviceOptions.ROCE_V2_PORT) {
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
    List<LocalAddress> gids = addresses;
    int index = path.sourceGidIndex().orElseGet(() -> sourceFor(gids, path.destination()));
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
    RouteTable.Entry way =
        path.destination().isMulticast()
            ? RouteTable.Entry.direct(gids.get(index))
            : routes.find(gids.get(index), path.destination());
    int hops =
        path.hopLimit() == RouteTable.Entry.DEFAULT_HOP_LIMIT ? way.hopLimit() : path.hopLimit();
    boolean redirected =
        settings.substitute
            && (way.local() || path.destination().isMulticast())
            && path.udpPort() == DeviceOptions.ROCE_V2_PORT;
    return new Route(
            index,
            source,
            path.withLid(0)
                .withHopLimit(Math.max(1, hops))
                .withUdpPort(redirected ? udpPort() : path.udpPort()))
        .over(this, way);
  }

  /** A peer may have no route back to any address but the one that the host's route names. */
  private int sourceFor(List<LocalAddress> gids, Gid destination) {
    int best = bestSource(gids, destination);
    InetAddress target = destination.toAddress();
    if (target.isLinkLocalAddress() || target.isLoopbackAddress() || destination.isMulticast()) {
      return best;
    }
    int preferred = indexOf(gids, routes.sourceFor(destination));
    return preferred < 0 ? best : preferred;
  }

  /** Prefers the same family, then the same scope, then the longest common prefix. */
  public static int bestSource(List<? extends GidEntry> gids, Gid destination) {
    InetAddress target = destination.toAddress();
    Comparator<GidEntry> fit =
        Comparator.comparing((GidEntry entry) -> entry.gid().isIpv4() == destination.isIpv4())
            .thenComparing(e -> !(e instanceof LocalAddress local) || local.isPresent())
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
    List<LocalAddress> gids = addresses;
    return IntStream.range(0, gids.size())
        .filter(index -> gids.get(index).isPresent())
        .mapToObj(index -> index + " is " + gids.get(index).address().getHostAddress())
        .collect(Collectors.joining(", "));
  }
}
