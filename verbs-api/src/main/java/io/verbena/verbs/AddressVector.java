package io.verbena.verbs;

import static java.util.Objects.requireNonNull;

import java.util.OptionalInt;

/** The path to a peer. Immutable: each {@code with} method returns a changed copy. */
public final class AddressVector {
  private static final int DEFAULT_HOP_LIMIT = 64;

  /** What the IP and UDP headers, or the GRH, say. */
  private record Network(
      Gid destination,
      int udpPort,
      int sourceGidIndex,
      int trafficClass,
      int hopLimit,
      int flowLabel) {}

  /** What an InfiniBand packet's LRH says. */
  private record Local(int lid, int serviceLevel, int pathBits, boolean global) {}

  private static final Local ETHERNET = new Local(0, 0, 0, true);

  private final Network network;
  private final Local local;

  private AddressVector(Network network, Local local) {
    this.network = network;
    this.local = local;
  }

  /**
   * A path to UDP port 4791, with hop limit 64, from the local GID that suits it best. On
   * InfiniBand it needs a LID as well.
   */
  public static AddressVector to(Gid destination) {
    return new AddressVector(
        new Network(
            requireNonNull(destination), DeviceOptions.ROCE_V2_PORT, -1, 0, DEFAULT_HOP_LIMIT, 0),
        ETHERNET);
  }

  /** An InfiniBand path on service level 0, with no GRH. */
  public static AddressVector toLid(int lid) {
    return to(Gid.ZERO).withLid(lid).withGlobal(false);
  }

  private AddressVector with(int udpPort, int sourceGidIndex, int trafficClass, int hopLimit) {
    return new AddressVector(
        new Network(
            network.destination, udpPort, sourceGidIndex, trafficClass, hopLimit, flowLabel()),
        local);
  }

  private AddressVector with(int lid, int serviceLevel, int pathBits, boolean global) {
    return new AddressVector(network, new Local(lid, serviceLevel, pathBits, global));
  }

  public Gid destination() {
    return network.destination;
  }

  public AddressVector withUdpPort(int port) {
    return with(
        Ranges.check("udpPort", port, 1, 65535),
        network.sourceGidIndex,
        trafficClass(),
        hopLimit());
  }

  public int udpPort() {
    return network.udpPort;
  }

  public AddressVector withSourceGidIndex(int index) {
    return with(
        udpPort(), Ranges.check("sourceGidIndex", index, 0, 255), trafficClass(), hopLimit());
  }

  public OptionalInt sourceGidIndex() {
    return network.sourceGidIndex < 0
        ? OptionalInt.empty()
        : OptionalInt.of(network.sourceGidIndex);
  }

  /** The IPv4 TOS or IPv6 traffic class: DSCP in the top six bits, ECN in the low two. */
  public AddressVector withTrafficClass(int value) {
    return with(
        udpPort(), network.sourceGidIndex, Ranges.check("trafficClass", value, 0, 255), hopLimit());
  }

  public int trafficClass() {
    return network.trafficClass;
  }

  /** The IPv4 TTL or IPv6 hop limit. On Ethernet 0 counts as 1, the least that a host can send. */
  public AddressVector withHopLimit(int hops) {
    return with(
        udpPort(), network.sourceGidIndex, trafficClass(), Ranges.check("hopLimit", hops, 0, 255));
  }

  public int hopLimit() {
    return network.hopLimit;
  }

  /**
   * On Ethernet this chooses the UDP source port, as on Linux. With 0, the default, a connection's
   * queue pair numbers choose it.
   */
  public AddressVector withFlowLabel(int label) {
    Ranges.check("flowLabel", label, 0, 0xFFFFF);
    return new AddressVector(
        new Network(
            destination(), udpPort(), network.sourceGidIndex, trafficClass(), hopLimit(), label),
        local);
  }

  public int flowLabel() {
    return network.flowLabel;
  }

  /** The LID of the destination, or of its multicast group. Ethernet ignores it. */
  public AddressVector withLid(int lid) {
    return with(Ranges.check("lid", lid, 0, 0xFFFF), serviceLevel(), pathBits(), isGlobal());
  }

  public int lid() {
    return local.lid;
  }

  /** InfiniBand's service level, from which each port picks a virtual lane. */
  public AddressVector withServiceLevel(int level) {
    return with(lid(), Ranges.check("serviceLevel", level, 0, 15), pathBits(), isGlobal());
  }

  public int serviceLevel() {
    return local.serviceLevel;
  }

  /** From which of its own port's LIDs a packet is sent. */
  public AddressVector withPathBits(int bits) {
    return with(lid(), serviceLevel(), Ranges.check("pathBits", bits, 0, 127), isGlobal());
  }

  public int pathBits() {
    return local.pathBits;
  }

  /**
   * Whether packets carry the GIDs. Ethernet and multicast need that; InfiniBand has a GRH for it.
   */
  public AddressVector withGlobal(boolean global) {
    return with(lid(), serviceLevel(), pathBits(), global);
  }

  public boolean isGlobal() {
    return local.global;
  }

  @Override
  public String toString() {
    return lid() != 0 || !isGlobal()
        ? "LID " + lid()
        : destination().toAddress().getHostAddress() + " UDP port " + udpPort();
  }
}
