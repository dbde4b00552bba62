package io.verbena.link;

import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/**
 * A received packet and where it came from. A link owns one for each buffer, fills in the origin
 * once for a train, and moves the packet along it. Nobody may keep one.
 */
public final class InboundPacket {
  private final PacketBuffer buffer;
  private final Packet packet = new Packet();

  private final HopTelemetry telemetry = new HopTelemetry();
  private int gidIndex;
  private long sourceHigh;
  private long sourceLow;
  private int sourcePort;
  private int trafficClass;
  private int hopLimit;
  private int ipv4Id;
  private Gid destination = new Gid(0, 0);
  private boolean multicast;
  private int sourceLid;
  private int serviceLevel;
  private int pathBits;
  private boolean global = true;
  private int flowLabel;

  public InboundPacket(PacketBuffer buffer) {
    this.buffer = buffer;
  }

  /** Says which local address the packets came to, and from which GID and UDP port. */
  public void origin(int gidIndex, long sourceHigh, long sourceLow, int sourcePort) {
    this.gidIndex = gidIndex;
    this.sourceHigh = sourceHigh;
    this.sourceLow = sourceLow;
    this.sourcePort = sourcePort;
  }

  /** Says what the IP header had in its variant fields. */
  public void ipFields(int trafficClass, int hopLimit) {
    this.trafficClass = trafficClass;
    this.hopLimit = hopLimit;
  }

  /** Says what an InfiniBand packet's LRH had, and whether a GRH followed. */
  void localRoute(int sourceLid, int serviceLevel, int pathBits, boolean global) {
    this.sourceLid = sourceLid;
    this.serviceLevel = serviceLevel;
    this.pathBits = pathBits;
    this.global = global;
  }

  void flowLabel(int label) {
    flowLabel = label;
  }

  public int flowLabel() {
    return flowLabel;
  }

  /** The sender's LID; 0 on Ethernet. */
  public int sourceLid() {
    return sourceLid;
  }

  public int serviceLevel() {
    return serviceLevel;
  }

  /** To which of the port's LIDs the packet was sent. */
  public int pathBits() {
    return pathBits;
  }

  /** Whether the packet had GIDs, as all have on Ethernet. */
  public boolean isGlobal() {
    return global;
  }

  public void destination(Gid address) {
    destination = address;
    multicast = address.isMulticast();
  }

  void ipv4Id(int id) {
    ipv4Id = id;
  }

  /** The address or group to which the packet was sent. */
  public Gid destination() {
    return destination;
  }

  public boolean isMulticast() {
    return multicast;
  }

  public int trafficClass() {
    return trafficClass;
  }

  /** Whether a switch marked the packet: both ECN bits of its traffic class are set. */
  public boolean metCongestion() {
    return (trafficClass & Route.ECN_MARKED) == Route.ECN_MARKED;
  }

  /** The packet's stamp. A link whose switches stamp sets or clears it for every packet. */
  public HopTelemetry telemetry() {
    return telemetry;
  }

  public int hopLimit() {
    return hopLimit;
  }

  public int ipv4Id() {
    return ipv4Id;
  }

  /**
   * Copies the packet, and all that is known of it, to the heap. Returns what puts it into another.
   */
  public Consumer<InboundPacket> save() {
    byte[] bytes = new byte[packet.length()];
    buffer.bytes().get(packet.offset(), bytes);
    InboundPacket headers = new InboundPacket(buffer);
    headers.copyOuterHeadersOf(this);
    return into -> {
      into.copyOuterHeadersOf(headers);
      into.packet.parse(into.buffer.bytes().put(0, bytes), 0, bytes.length);
    };
  }

  private void copyOuterHeadersOf(InboundPacket other) {
    origin(other.gidIndex, other.sourceHigh, other.sourceLow, other.sourcePort);
    localRoute(other.sourceLid, other.serviceLevel, other.pathBits, other.global);
    ipFields(other.trafficClass, other.hopLimit);
    destination(other.destination);
    ipv4Id = other.ipv4Id;
    flowLabel = other.flowLabel;
  }

  /** Copies another packet to the start of this one's buffer. */
  public void copyOf(InboundPacket other) {
    int length = other.packet.length();
    MemorySegment.copy(other.segment(), other.packet.offset(), segment(), 0, length);
    origin(other.gidIndex, other.sourceHigh, other.sourceLow, other.sourcePort);
    localRoute(other.sourceLid, other.serviceLevel, other.pathBits, other.global);
    packet.parse(buffer.bytes(), 0, length);
  }

  public Packet packet() {
    return packet;
  }

  public PacketBuffer buffer() {
    return buffer;
  }

  /** The memory that the packet's offsets refer to. */
  public MemorySegment segment() {
    return buffer.segment();
  }

  public int gidIndex() {
    return gidIndex;
  }

  public boolean isFrom(Gid gid) {
    return sourceLow == gid.low() && sourceHigh == gid.high();
  }

  boolean isFromIpv4() {
    return Ipv4Mapped.is(sourceHigh, sourceLow);
  }

  public Gid source() {
    return new Gid(sourceHigh, sourceLow);
  }

  public long sourceHigh() {
    return sourceHigh;
  }

  public long sourceLow() {
    return sourceLow;
  }

  public int sourcePort() {
    return sourcePort;
  }

  /** The UDP port on which the sender of a UD packet listens. */
  public int replyPort() {
    return sourcePort != 0 && packet.deth().wantsReplyAtSourcePort()
        ? sourcePort
        : DeviceOptions.ROCE_V2_PORT;
  }
}
