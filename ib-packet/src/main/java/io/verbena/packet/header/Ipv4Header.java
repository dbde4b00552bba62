package io.verbena.packet.header;

/**
 * The IPv4 header of a RoCEv2 packet. The IPv6 header has the layout of a {@link Grh}.
 *
 * <pre>
 *  0 | Version | IHL | TOS | Total length    |
 *  4 | ID | Flags | Fragment offset          |
 *  8 | TTL | Protocol      | Checksum        |
 * 12 | Source address                        |
 * 16 | Destination address                   |
 * </pre>
 */
public final class Ipv4Header extends HeaderView<Ipv4Header> {
  public static final int LENGTH = 20;
  public static final int UDP = 17;
  public static final int UDP_HEADER = 8;
  public static final int DONT_FRAGMENT = 0x4000;

  /** Writes the whole header of a UDP datagram, with DF set and no options. */
  public void set(int tos, int udpLength, int id, int ttl, int source, int destination) {
    put32(0, 0x45 << 24 | tos << 16 | (LENGTH + udpLength));
    put32(4, id << 16 | DONT_FRAGMENT);
    put32(8, ttl << 24 | UDP << 16);
    put32(12, source);
    put32(16, destination);
    seal();
  }

  /** Writes the checksum. */
  public void seal() {
    int sum = -u16(10);
    for (int at = 0; at < 4 * (u8(0) & 0xF); at += 2) {
      sum += u16(at);
    }
    sum = (sum & 0xFFFF) + (sum >>> 16);
    put32(8, u16(8) << 16 | (~(sum + (sum >>> 16)) & 0xFFFF));
  }
}
