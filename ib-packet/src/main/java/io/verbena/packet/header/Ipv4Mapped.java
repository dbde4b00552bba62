package io.verbena.packet.header;

/** The GIDs that stand for IPv4 addresses, as two halves: the per-packet path makes no objects. */
public final class Ipv4Mapped {
  private Ipv4Mapped() {}

  public static boolean is(long high, long low) {
    return high == 0 && low >>> 32 == 0xFFFF;
  }

  /** The low half of an address's GID. The high half is 0. */
  public static long low(int address) {
    return 0xFFFFL << 32 | Integer.toUnsignedLong(address);
  }
}
