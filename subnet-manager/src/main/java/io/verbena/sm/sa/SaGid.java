package io.verbena.sm.sa;

import io.verbena.packet.mad.SmpFields.PortInfo;
import io.verbena.sm.subnet.Subnet;
import io.verbena.sm.subnet.SubnetPort;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A port's or a group's 128-bit address. */
record SaGid(long high, long low) {
  static final int LENGTH = 16;
  static final int LINK_LOCAL_SCOPE = 2;
  static final SaGid ZERO = new SaGid(0, 0);

  private static final long LINK_LOCAL_PREFIX = 0xFE80L << 48;

  static SaGid read(byte[] data, int offset) {
    ByteBuffer buffer = ByteBuffer.wrap(data);
    return new SaGid(buffer.getLong(offset), buffer.getLong(offset + 8));
  }

  static SaGid of(SubnetPort endPort) {
    return new SaGid(PortInfo.GID_PREFIX.getLong(endPort.portInfo()), endPort.guid());
  }

  void write(byte[] data, int offset) {
    ByteBuffer.wrap(data).putLong(offset, high).putLong(offset + 8, low);
  }

  /** The port that has this GID, by its own GUID or an alias, and the subnet's prefix or fe80::. */
  @Nullable SubnetPort portIn(Subnet subnet, AliasGuids aliases) {
    SubnetPort port = subnet.portWithGuid(aliases.portGuid(low));
    return port != null && (high == LINK_LOCAL_PREFIX || high == of(port).high) ? port : null;
  }

  /**
   * What the IPv6 solicited-node groups of one partition and scope share, or null for any other.
   */
  @Nullable SaGid solicitedNodePrefix() {
    boolean solicited =
        (high & 0xFFF0_FFFF_0000_FFFFL) == 0xFF10_601B_0000_0000L && low >>> 24 == 0x1FF;
    return solicited ? new SaGid(high, low >>> 24 << 24) : null;
  }

  boolean isMulticast() {
    return high >>> 56 == 0xFF;
  }

  /** The flags of a multicast GID. */
  int flags() {
    return (int) (high >>> 52) & 0xF;
  }

  /** The scope of a multicast GID. */
  int scope() {
    return (int) (high >>> 48) & 0xF;
  }

  /** The two bytes of a multicast GID that say who made it. */
  int signature() {
    return (int) (high >>> 32) & 0xFFFF;
  }

  @Override
  public String toString() {
    return "%016x%016x".formatted(high, low).replaceAll("(.{4})(?!$)", "$1:");
  }
}
