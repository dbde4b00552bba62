package io.verbena.link;

import static java.util.Objects.requireNonNull;

import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Mtu;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Everything that a packet's IP and UDP headers need, or its LRH and GRH. */
public final class Route {
  /** What tells one peer from another: its address and UDP port, or its LID alone. */
  public record FarEnd(Gid address, int number) {
    static final FarEnd DIRECT = new FarEnd(Gid.ZERO, -1);
  }

  private final AddressVector path;
  private final int lid;

  /** The ECN bits of a traffic class. Either alone lets a switch mark, by setting both. */
  public static final int ECN_MARKED = 3;

  private static final int ECN_CAPABLE = 2;

  /** DSCP 48, which ConnectX cards give their CNPs, so that switches can put them first. */
  private static final int NOTIFICATION_CLASS = 48 << 2 | ECN_CAPABLE;

  /** IPv4 and UDP headers, the longest transport headers that come with a payload, and the ICRC. */
  private static final int IPV4_HEADROOM = 68;

  private static final int IPV6_HEADROOM = IPV4_HEADROOM + 20;

  private final int gidIndex;
  private final Gid source;
  private final Gid destination;
  private final int udpPort;
  private final int trafficClass;
  private final int hopLimit;

  private boolean rxeFlushIcrc;
  private boolean ecn;
  private boolean telemetry;
  private @Nullable InetSocketAddress socketAddress;
  private volatile @Nullable String trouble;
  private long refusedNanos = Long.MIN_VALUE;
  private int sourcePort;
  private boolean sourcePortChanged;
  private @Nullable Object sender;
  private @Nullable RocePort port;
  private RouteTable.@Nullable Entry way;
  private @Nullable Route notifications;
  private int directGidIndex = -1;
  private int directLoop;

  Route(int gidIndex, Gid source, AddressVector path) {
    this.path = path;
    this.gidIndex = gidIndex;
    this.source = source;
    destination = path.destination();
    udpPort = path.udpPort();
    trafficClass = path.trafficClass();
    hopLimit = path.hopLimit();
    lid = path.lid();
  }

  /** Says on which Ethernet port the route is, and what the host knows of it. */
  Route over(RocePort port, RouteTable.Entry way) {
    this.port = port;
    this.way = way;
    return this;
  }

  /** The largest path MTU that the host's route carries. */
  public Mtu carriedMtu() {
    return way == null
        ? Mtu.MTU_4096
        : LocalAddress.mtuWithin(way.ipMtu() - (source.isIpv4() ? IPV4_HEADROOM : IPV6_HEADROOM));
  }

  /** The interface that packets have to name, or 0. */
  public int interfaceIndex() {
    return way == null ? 0 : way.interfaceIndex();
  }

  /** Whether it leads over Ethernet to another host. */
  public boolean leavesHost() {
    return way != null && !way.local();
  }

  /** Takes the direct path to an event loop, if the route leads to its own port. */
  public void takeDirectPath(int loop) {
    directLoop = loop;
    if (port != null && udpPort == port.udpPort()) {
      directGidIndex =
          destination.equals(source) ? gidIndex : leavesHost() ? -1 : port.indexOf(destination);
      sourcePort = isDirect() ? 0 : sourcePort;
    }
  }

  public boolean isDirect() {
    return directGidIndex >= 0;
  }

  /** The index of the destination in the port's own GID table, on the direct path. */
  public int directGidIndex() {
    return directGidIndex;
  }

  /** The event loop that has the peer, on the direct path. */
  public int directLoop() {
    return directLoop;
  }

  boolean takesTrains() {
    return port == null || isDirect() || port.sendsTrainsTo(destination);
  }

  /** The route of this connection's CNPs. */
  public Route forNotifications() {
    if (port == null) {
      return this;
    }
    if (notifications == null || notifications.sourcePort != sourcePort) {
      notifications =
          new Route(gidIndex, source, path.withTrafficClass(NOTIFICATION_CLASS))
              .over(port, requireNonNull(way));
      notifications.sourcePort = sourcePort;
    }
    return notifications;
  }

  /** The destination's LID; 0 on Ethernet. */
  public int lid() {
    return lid;
  }

  public int serviceLevel() {
    return path.serviceLevel();
  }

  public int pathBits() {
    return path.pathBits();
  }

  public boolean isGlobal() {
    return path.isGlobal();
  }

  public FarEnd farEnd() {
    if (isDirect()) {
      return FarEnd.DIRECT;
    }
    return lid == 0 ? new FarEnd(destination, udpPort) : new FarEnd(Gid.ZERO, lid);
  }

  public int gidIndex() {
    return gidIndex;
  }

  public Gid source() {
    return source;
  }

  public Gid destination() {
    return destination;
  }

  public int udpPort() {
    return udpPort;
  }

  /** As it goes on the wire, with its ECN bits. */
  public int trafficClass() {
    return ecn ? (trafficClass & ~ECN_MARKED) | ECN_CAPABLE : trafficClass;
  }

  /** Says whether switches may mark the packets, and whether they are to stamp them. */
  public void askFor(boolean ecn, boolean telemetry) {
    this.ecn = ecn;
    this.telemetry = telemetry;
  }

  public boolean wantsTelemetry() {
    return telemetry;
  }

  public int hopLimit() {
    return hopLimit;
  }

  /** Says whether a FLUSH on this route gets rxe's ICRC in place of the standard one. */
  public void rxeFlushIcrc(boolean on) {
    rxeFlushIcrc = on;
  }

  boolean rxeFlushIcrc() {
    return rxeFlushIcrc;
  }

  public InetSocketAddress socketAddress() {
    if (socketAddress == null) {
      socketAddress = new InetSocketAddress(destination.toAddress(), udpPort);
    }
    return socketAddress;
  }

  /** Whether packets on the two routes can share a train. */
  @SuppressWarnings("ReferenceEquality")
  boolean sameAs(Route other) {
    return this == other
        || (lid == 0
            && gidIndex == other.gidIndex
            && destination.equals(other.destination)
            && udpPort == other.udpPort
            && sourcePort == other.sourcePort
            && directGidIndex == other.directGidIndex
            && directLoop == other.directLoop
            && trafficClass() == other.trafficClass()
            && telemetry == other.telemetry
            && hopLimit == other.hopLimit
            && rxeFlushIcrc == other.rxeFlushIcrc);
  }

  /** Whether a packet came the opposite way. Ports do not count: peers send from any. */
  public boolean isReturnPathOf(InboundPacket inbound) {
    return lid == 0
        ? inbound.gidIndex() == gidIndex && inbound.isFrom(destination)
        : inbound.sourceLid() == lid;
  }

  /** Whether another route joins the same two addresses. */
  public boolean hasAddressesOf(Route other) {
    return gidIndex == other.gidIndex && hasDestinationOf(other);
  }

  /** Whether another route leads to the same address. */
  public boolean hasDestinationOf(Route other) {
    return lid == 0 ? destination.equals(other.destination) : lid == other.lid;
  }

  public AddressVector toPath() {
    return path.withSourceGidIndex(gidIndex);
  }

  /** The UDP source port that packets should have; 0 for the device's own. */
  public int sourcePort() {
    return sourcePort;
  }

  /** Takes the source port of the path's flow label, or of {@code flowLabel} if it has none. */
  public Route withOwnSourcePort(int flowLabel) {
    sourcePort = SourcePorts.of(path.flowLabel() == 0 ? flowLabel : path.flowLabel());
    return this;
  }

  /** Whether the link sends from {@link #sourcePort}, so that changing it may change the path. */
  public boolean usesSourcePort() {
    return sender != null || sourcePortChanged;
  }

  /** Takes another source port, which switches may hash to another path. */
  public void changeSourcePort() {
    if (usesSourcePort()) {
      sourcePort = SourcePorts.after(sourcePort);
      sourcePortChanged = true;
      sender = null;
    }
  }

  public boolean hasChangedSourcePort() {
    return sourcePortChanged;
  }

  /** What the link sends this route's packets with, which it keeps here. */
  public @Nullable Object sender() {
    return sender;
  }

  public void sender(@Nullable Object chosen) {
    sender = chosen;
  }

  /** Notes why the operating system refused a packet, for the error that may follow. */
  public void sendFailed(String why) {
    trouble = "This host refused to send to it: " + why + ".";
  }

  /** Notes what the network has said of the peer, and when it last said that its port is closed. */
  public void reported(String sentence, long refusedNanos) {
    trouble = sentence;
    this.refusedNanos = refusedNanos;
  }

  public boolean wasRefusedAfter(long nanos) {
    return refusedNanos > nanos;
  }

  /** The peer has answered, so earlier trouble explains nothing that follows. */
  public void clearTrouble() {
    if (trouble != null) {
      trouble = null;
    }
  }

  /** A sentence, after a space, if the cause of the peer's silence is known; else nothing. */
  public String sendErrorNote() {
    String unusable = port == null ? "" : port.explainUnusable(gidIndex);
    String known = unusable.isEmpty() ? trouble : unusable;
    return known == null ? "" : " " + known;
  }

  @Override
  public String toString() {
    return path.toString();
  }
}
