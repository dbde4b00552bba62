package io.verbena.packet.capture;

import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Ipv4Header;
import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.packet.header.Packet;
import java.nio.ByteBuffer;
import java.time.Instant;

/**
 * Puts back the Ethernet, IP and UDP headers that a socket does not show, for one direction of one
 * path. The IPv4 ID is the one that makes the packet's ICRC right, or 0 if none does, so a wrong
 * ICRC stays wrong. MAC addresses are made from the IP addresses, and the UDP checksum is 0.
 *
 * <p>Addresses are the halves of GIDs: IPv4 ones are IPv4-mapped.
 */
public record RoceFrameBuilder(
    long sourceHigh,
    long sourceLow,
    int sourcePort,
    long destinationHigh,
    long destinationLow,
    int destinationPort) {
  private static final short LOCAL_MAC = 0x0200;
  private static final int HOP_LIMIT = 64;

  /** The frame that carried a whole packet, BTH to ICRC. The bytes are copied. */
  public CapturedFrame frame(Instant time, ByteBuffer buffer, int offset, int length) {
    return frame(0, time, buffer.duplicate().clear().slice(offset, length), length);
  }

  /**
   * The frame that carried a packet of {@code length} bytes.
   *
   * @param start the packet, or as much of its start as was kept, from index 0 to the limit
   */
  public CapturedFrame frame(long number, Instant time, ByteBuffer start, int length) {
    boolean ipv4 = Ipv4Mapped.is(destinationHigh, destinationLow);
    int ip = EthernetHeaders.HEADER;
    int udp = ip + (ipv4 ? Ipv4Header.LENGTH : Grh.LENGTH);
    int bth = udp + Ipv4Header.UDP_HEADER;
    int udpLength = Ipv4Header.UDP_HEADER + length;
    ByteBuffer out = ByteBuffer.allocate(bth + start.limit());
    out.putShort(LOCAL_MAC).putInt((int) destinationLow);
    out.putShort(LOCAL_MAC).putInt((int) sourceLow);
    out.putShort((short) (ipv4 ? EthernetHeaders.TYPE_IPV4 : EthernetHeaders.TYPE_IPV6));
    out.putInt(udp, sourcePort << 16 | destinationPort).putInt(udp + 4, udpLength << 16);
    out.put(bth, start, 0, start.limit());
    if (ipv4) {
      int id = start.limit() == length ? solveId(out.duplicate(), bth, length) : 0;
      new Ipv4Header()
          .wrap(out, ip)
          .set(0, udpLength, id, HOP_LIMIT, (int) sourceLow, (int) destinationLow);
    } else {
      new Grh()
          .wrap(out, ip)
          .set(0, 0, udpLength, Ipv4Header.UDP, HOP_LIMIT)
          .setSource(sourceHigh, sourceLow)
          .setDestination(destinationHigh, destinationLow);
    }
    return new CapturedFrame(
        number, time, CapturedFrame.Link.ETHERNET, out.clear(), (long) bth + length);
  }

  private int solveId(ByteBuffer buffer, int bth, int length) {
    if (length < Packet.MIN_LENGTH || length > Packet.MAX_LENGTH || length % 4 != 0) {
      return 0;
    }
    UdpIcrc icrc = new UdpIcrc();
    icrc.path(sourceHigh, sourceLow, sourcePort, destinationHigh, destinationLow, destinationPort);
    return Math.max(0, icrc.verify(buffer, bth, length, 0));
  }
}
