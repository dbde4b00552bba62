package io.verbena.verbs;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** A 128-bit global identifier. On RoCEv2 it is an IPv6 address, or an IPv4-mapped one. */
public record Gid(long high, long low) {
  /** No address: the destination of a path that has only a LID. */
  public static final Gid ZERO = new Gid(0, 0);

  private static final long IPV4_MAPPED = 0xFFFF_0000_0000L;

  public static Gid of(InetAddress address) {
    byte[] bytes = address.getAddress();
    return bytes.length == 4 ? ofIpv4(ByteBuffer.wrap(bytes).getInt()) : of(bytes);
  }

  /** The GID of an IPv4 address, whose first number is the most significant byte. */
  public static Gid ofIpv4(int address) {
    return new Gid(0, IPV4_MAPPED | Integer.toUnsignedLong(address));
  }

  /** The GID of 16 bytes in network order. */
  public static Gid of(byte[] bytes) {
    if (bytes.length != 16) {
      throw VerbsException.invalid("A GID has 16 bytes, not %d.", bytes.length);
    }
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return new Gid(buffer.getLong(), buffer.getLong());
  }

  public boolean isIpv4() {
    return high == 0 && low >>> 32 == 0xFFFF;
  }

  /** Whether this is an IPv4 or IPv6 multicast group. */
  public boolean isMulticast() {
    return isIpv4() ? (low >>> 28 & 0xF) == 0xE : high >>> 56 == 0xFF;
  }

  public byte[] toBytes() {
    return ByteBuffer.allocate(16).putLong(high).putLong(low).array();
  }

  public InetAddress toAddress() {
    try {
      return InetAddress.getByAddress(toBytes());
    } catch (UnknownHostException e) {
      throw new AssertionError("16 bytes are always an address", e);
    }
  }

  /** Eight groups of four hexadecimal digits, as ibv_devinfo and sysfs show a GID. */
  @Override
  public String toString() {
    return "%016x%016x".formatted(high, low).replaceAll("(.{4})(?!$)", "$1:");
  }
}
