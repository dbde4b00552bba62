package io.verbena.verbs;

import static java.util.Objects.requireNonNull;

import java.util.OptionalInt;

/** The path to a peer. Immutable: each {@code with} method returns a changed copy. */
public final class AddressVector {
  private static final int DEFAULT_HOP_LIMIT = 64;

  private final Gid destination;
  private final int udpPort;
  private final int sourceGidIndex;
  private final int trafficClass;
  private final int hopLimit;

  private AddressVector(
      Gid destination, int udpPort, int sourceGidIndex, int trafficClass, int hopLimit) {
    this.destination = requireNonNull(destination);
    this.udpPort = Ranges.check("udpPort", udpPort, 1, 65535);
    this.sourceGidIndex = sourceGidIndex;
    this.trafficClass = Ranges.check("trafficClass", trafficClass, 0, 255);
    this.hopLimit = Ranges.check("hopLimit", hopLimit, 0, 255);
  }

  /** A path to UDP port 4791, with hop limit 64, from the local GID that suits it best. */
  public static AddressVector to(Gid destination) {
    return new AddressVector(destination, DeviceOptions.ROCE_V2_PORT, -1, 0, DEFAULT_HOP_LIMIT);
  }

  public Gid destination() {
    return destination;
  }

  public AddressVector withUdpPort(int port) {
    return new AddressVector(destination, port, sourceGidIndex, trafficClass, hopLimit);
  }

  public int udpPort() {
    return udpPort;
  }

  public AddressVector withSourceGidIndex(int index) {
    Ranges.check("sourceGidIndex", index, 0, 255);
    return new AddressVector(destination, udpPort, index, trafficClass, hopLimit);
  }

  public OptionalInt sourceGidIndex() {
    return sourceGidIndex < 0 ? OptionalInt.empty() : OptionalInt.of(sourceGidIndex);
  }

  /** The IPv4 TOS or IPv6 traffic class: DSCP in the top six bits, ECN in the low two. */
  public AddressVector withTrafficClass(int value) {
    return new AddressVector(destination, udpPort, sourceGidIndex, value, hopLimit);
  }

  public int trafficClass() {
    return trafficClass;
  }

  /** The IPv4 TTL or IPv6 hop limit. 0 counts as 1, the least that a host can send. */
  public AddressVector withHopLimit(int hops) {
    return new AddressVector(destination, udpPort, sourceGidIndex, trafficClass, hops);
  }

  public int hopLimit() {
    return hopLimit;
  }

  @Override
  public String toString() {
    return destination.toAddress().getHostAddress() + " UDP port " + udpPort;
  }
}
