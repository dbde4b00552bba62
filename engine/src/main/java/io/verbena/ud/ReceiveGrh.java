package io.verbena.ud;

import io.verbena.link.InboundPacket;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Ipv4Header;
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

  private final Grh grh = new Grh();
  private final Ipv4Header ipv4 = new Ipv4Header();
  private final ByteBuffer bytes = ByteBuffer.allocate(LENGTH);
  private final MemorySegment segment = MemorySegment.ofBuffer(bytes);

  /** The header of a packet, valid until the next call. */
  MemorySegment of(InboundPacket inbound) {
    Gid to = inbound.destination();
    int length = inbound.packet().length();
    int udpLength = Ipv4Header.UDP_HEADER + length;
    int trafficClass = inbound.trafficClass();
    grh.wrap(bytes, 0);
    if (inbound.sourceLid() != 0) {
      grh.set(trafficClass, inbound.flowLabel(), length, Grh.NEXT_BTH, inbound.hopLimit());
    } else if (!to.isIpv4()) {
      grh.set(trafficClass, 0, udpLength, Ipv4Header.UDP, inbound.hopLimit());
    } else {
      // libibverbs tells IPv4 from IPv6 by the checksum.
      bytes.putLong(0, 0).putLong(8, 0).putInt(16, 0);
      int source = (int) inbound.sourceLow();
      ipv4.wrap(bytes, LENGTH - Ipv4Header.LENGTH)
          .set(
              trafficClass,
              udpLength,
              inbound.ipv4Id(),
              inbound.hopLimit(),
              source,
              (int) to.low());
      return segment;
    }
    grh.setSource(inbound.sourceHigh(), inbound.sourceLow()).setDestination(to.high(), to.low());
    return segment;
  }
}
