package io.verbena.link;

import io.verbena.packet.header.Packet;
import io.verbena.verbs.Gid;
import java.lang.foreign.MemorySegment;

/**
 * A received packet and where it came from. A link owns one for each buffer, fills in the origin
 * once for a train, and moves the packet along it. Nobody may keep one.
 */
public final class Arrival {
  private final PacketBuffer buffer;
  private final Packet packet = new Packet();

  private int gidIndex;
  private long sourceHigh;
  private long sourceLow;
  private int sourcePort;

  public Arrival(PacketBuffer buffer) {
    this.buffer = buffer;
  }

  /** Says which local address the packets came to, and from which GID and UDP port. */
  public void origin(int gidIndex, long sourceHigh, long sourceLow, int sourcePort) {
    this.gidIndex = gidIndex;
    this.sourceHigh = sourceHigh;
    this.sourceLow = sourceLow;
    this.sourcePort = sourcePort;
  }

  /** Copies another arrival's packet to the start of this one's buffer. */
  public void copyOf(Arrival other) {
    int length = other.packet.length();
    MemorySegment.copy(other.segment(), other.packet.offset(), segment(), 0, length);
    origin(other.gidIndex, other.sourceHigh, other.sourceLow, other.sourcePort);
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

  public Gid source() {
    return new Gid(sourceHigh, sourceLow);
  }

  long sourceHigh() {
    return sourceHigh;
  }

  long sourceLow() {
    return sourceLow;
  }

  public int sourcePort() {
    return sourcePort;
  }
}
