package io.verbena.packet.capture;

import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.CableHeader;
import io.verbena.packet.header.Lrh;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A native packet on its way between two processes of a soft fabric.
 *
 * @param hops how many switches have forwarded it
 */
public record EncapsulatedPacket(CapturedFrame frame, int hops) {
  /**
   * The packets in a fabric's datagram, or in a train of them; none for any other frame. A fabric
   * may use any UDP port, so its datagrams are known by their {@link CableHeader}.
   */
  public static List<EncapsulatedPacket> in(CapturedFrame frame) {
    UdpDatagram datagram = UdpDatagram.in(frame);
    if (datagram == null) {
      return List.of();
    }
    ByteBuffer bytes = frame.bytes();
    int kept = Math.min(datagram.end(), bytes.limit());
    List<EncapsulatedPacket> packets = new ArrayList<>();
    CableHeader header = new CableHeader();
    for (int at = datagram.start(); at + CableHeader.PACKET_HEADER <= kept; ) {
      header.wrap(bytes, at);
      if (header.magic() != CableHeader.MAGIC || header.version() != CableHeader.VERSION) {
        break;
      }
      if (header.kind() == CableHeader.STATUS) {
        at += CableHeader.STATUS_LENGTH;
        continue;
      }
      int lrh = at + CableHeader.PACKET_HEADER + header.telemetryLength();
      if (header.kind() != CableHeader.PACKET || lrh + Lrh.LENGTH > kept) {
        break;
      }
      at = Math.min(datagram.end(), lrh + new Lrh().wrap(bytes, lrh).packetLength() + Vcrc.LENGTH);
      ByteBuffer packet = bytes.slice(lrh, Math.min(at, kept) - lrh);
      packets.add(
          new EncapsulatedPacket(
              new CapturedFrame(
                  frame.number(), frame.time(), CapturedFrame.Link.INFINIBAND, packet, at - lrh),
              header.hops()));
    }
    return packets;
  }
}
