package io.verbena.ud;

import io.verbena.link.InboundPacket;
import io.verbena.packet.header.Grh;
import io.verbena.verbs.Gid;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * The 40 bytes that start every UD receive. On RoCEv2 they are the packet's IP header: an IPv6
 * header, or 20 zeros and an IPv4 header. A socket does not show it, so it is rebuilt. On
 * InfiniBand they are the GRH, if there was one.
 */
final class ReceiveGrh {
  static final int LENGTH = 40;

  private static final int IPV4_AT = 20;
  private static final int UDP = 17;
  private static final int UDP_HEADER = 8;
  private static final int DONT_FRAGMENT = 0x4000;

  private final Grh grh = new Grh();
  private final ByteBuffer bytes = ByteBuffer.allocate(LENGTH);
  private final MemorySegment segment = MemorySegment.ofBuffer(bytes);

  /** The header of a packet, valid until the next call. */
  MemorySegment of(InboundPacket inbound) {
    Gid to = inbound.destination();
    int udpLength = UDP_HEADER + inbound.packet().length();
    bytes.clear();
    if (inbound.sourceLid() != 0) {
      grh.wrap(bytes, 0)
          .set(
              inbound.trafficClass(),
              inbound.flowLabel(),
              inbound.packet().length(),
              Grh.NEXT_BTH,
              inbound.hopLimit())
          .setSource(inbound.sourceHigh(), inbound.sourceLow())
          .setDestination(to.high(), to.low());
    } else if (to.isIpv4()) {
      bytes.putLong(0).putLong(0).putInt(0);
      bytes.putInt(0x45 << 24 | inbound.trafficClass() << 16 | (LENGTH - IPV4_AT + udpLength));
      bytes
          .putInt(inbound.ipv4Id() << 16 | DONT_FRAGMENT)
          .putInt(inbound.hopLimit() << 24 | UDP << 16);
      bytes.putInt((int) inbound.sourceLow()).putInt((int) to.low());
      bytes.putShort(IPV4_AT + 10, ipv4Checksum()); // libibverbs tells IPv4 from IPv6 by it.
    } else {
      bytes.putInt(6 << 28 | inbound.trafficClass() << 20);
      bytes.putInt(udpLength << 16 | UDP << 8 | inbound.hopLimit());
      bytes.putLong(inbound.sourceHigh()).putLong(inbound.sourceLow());
      bytes.putLong(to.high()).putLong(to.low());
    }
    return segment;
  }

  private short ipv4Checksum() {
    int sum = 0;
    for (int at = IPV4_AT; at < LENGTH; at += 2) {
      sum += bytes.getShort(at) & 0xFFFF;
    }
    sum = (sum & 0xFFFF) + (sum >> 16);
    return (short) ~(sum + (sum >> 16));
  }
}
