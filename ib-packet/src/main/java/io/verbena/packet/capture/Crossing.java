package io.verbena.packet.capture;

import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Envelope;
import io.verbena.packet.header.Lrh;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * A native packet on its way between two processes of a soft fabric.
 *
 * @param hops how many switches have forwarded it
 */
public record Crossing(Frame frame, int hops) {
  /**
   * The packets in a fabric's datagram, or in a train of them; none for any other frame. A fabric
   * may use any UDP port, so its datagrams are known by their {@link Envelope}.
   */
  public static List<Crossing> in(Frame frame) {
    Datagram datagram = Datagram.in(frame);
    if (datagram == null) {
      return List.of();
    }
    ByteBuffer bytes = frame.bytes();
    int kept = Math.min(datagram.end(), bytes.limit());
    List<Crossing> crossings = new ArrayList<>();
    Envelope envelope = new Envelope();
    for (int at = datagram.start(); at + Envelope.PACKET_HEADER <= kept; ) {
      envelope.wrap(bytes, at);
      if (envelope.magic() != Envelope.MAGIC || envelope.version() != Envelope.VERSION) {
        break;
      }
      if (envelope.kind() == Envelope.STATUS) {
        at += Envelope.STATUS_LENGTH;
        continue;
      }
      int lrh = at + Envelope.PACKET_HEADER + envelope.telemetryLength();
      if (envelope.kind() != Envelope.PACKET || lrh + Lrh.LENGTH > kept) {
        break;
      }
      at = Math.min(datagram.end(), lrh + new Lrh().wrap(bytes, lrh).packetLength() + Vcrc.LENGTH);
      ByteBuffer packet = bytes.slice(lrh, Math.min(at, kept) - lrh);
      crossings.add(
          new Crossing(
              new Frame(frame.number(), frame.time(), Frame.Link.INFINIBAND, packet, at - lrh),
              envelope.hops()));
    }
    return crossings;
  }
}
