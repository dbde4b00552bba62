package io.verbena.packet.capture;

import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Ipv4Header;
import java.nio.ByteBuffer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The UDP datagram in an Ethernet frame, or the first fragment of one. The frame holds its IP and
 * UDP headers whole, and perhaps no more.
 *
 * @param ip where the IP header starts in the frame
 * @param udp where the UDP header does
 */
public record UdpDatagram(CapturedFrame frame, int ip, int udp) {
  private static final int MORE_FRAGMENTS = 0x2000;
  static final int FRAGMENT_OFFSET = 0x1FFF;

  public static @Nullable UdpDatagram in(CapturedFrame frame) {
    ByteBuffer bytes = frame.bytes();
    int ip = frame.link() == CapturedFrame.Link.ETHERNET ? EthernetHeaders.payloadOffset(bytes) : 0;
    if (ip == 0 || bytes.limit() < ip + Ipv4Header.LENGTH) {
      return null;
    }
    int type = EthernetHeaders.u16(bytes, ip - 2);
    int version = bytes.get(ip) >> 4;
    int udp = 0;
    if (type == EthernetHeaders.TYPE_IPV4 && version == 4 && bytes.get(ip + 9) == Ipv4Header.UDP) {
      boolean first = (EthernetHeaders.u16(bytes, ip + 6) & FRAGMENT_OFFSET) == 0;
      udp = first ? ip + 4 * (bytes.get(ip) & 0xF) : 0;
    } else if (type == EthernetHeaders.TYPE_IPV6
        && version == 6
        && bytes.get(ip + 6) == Ipv4Header.UDP) {
      udp = ip + Grh.LENGTH;
    }
    return udp >= ip + Ipv4Header.LENGTH && udp + Ipv4Header.UDP_HEADER <= bytes.limit()
        ? new UdpDatagram(frame, ip, udp)
        : null;
  }

  public boolean isIpv4() {
    return frame.bytes().get(ip) >> 4 == 4;
  }

  public int sourcePort() {
    return u16(udp);
  }

  public int destinationPort() {
    return u16(udp + 2);
  }

  /** Whether either port is one of these. Verbena answers a peer at the port that it sent from. */
  public boolean isOn(IntPredicate ports) {
    return ports.test(destinationPort()) || ports.test(sourcePort());
  }

  boolean isFragment() {
    return isIpv4() && (u16(ip + 6) & MORE_FRAGMENTS) != 0;
  }

  /** Where the payload starts in the frame. */
  int start() {
    return udp + Ipv4Header.UDP_HEADER;
  }

  /** Where the payload ends, by the IP header. */
  int end() {
    return isIpv4() ? ip + u16(ip + 2) : udp + u16(ip + 4);
  }

  /** The UDP header's own count, which includes that header. */
  int udpLength() {
    return u16(udp + 4);
  }

  /**
   * The frame that segmentation makes of the payload from {@code from} to {@code to}.
   *
   * @param index its place among the segments, which Linux adds to the IPv4 ID
   */
  CapturedFrame segment(int from, int to, int index) {
    int kept = Math.min(to, frame.bytes().limit()) - from;
    ByteBuffer out = ByteBuffer.allocate(start() + kept);
    out.put(0, frame.bytes(), 0, start()).put(start(), frame.bytes(), from, kept);
    int udpLength = Ipv4Header.UDP_HEADER + to - from;
    out.putInt(udp + 4, udpLength << 16);
    if (isIpv4()) {
      out.putShort(ip + 2, (short) (udp - ip + udpLength));
      out.putShort(ip + 4, (short) (u16(ip + 4) + index));
      new Ipv4Header().wrap(out, ip).seal();
    } else {
      out.putShort(ip + 4, (short) udpLength);
    }
    return new CapturedFrame(
        frame.number(), frame.time(), frame.link(), out, (long) udp + udpLength);
  }

  private int u16(int at) {
    return EthernetHeaders.u16(frame.bytes(), at);
  }
}
