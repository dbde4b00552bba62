package io.verbena.trace;

import io.netty.util.NetUtil;
import io.verbena.packet.capture.CapturedFrame;
import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.UdpDatagram;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;

/** Who sent a packet, and to whom: IP addresses, GIDs, or LIDs as in {@code LID 4}. */
public record PacketAddresses(String source, String destination) {
  private static final PacketAddresses UNKNOWN = new PacketAddresses("?", "?");

  static PacketAddresses of(
      CapturedFrame frame, DecodedFrame.Announced decoded, DevicePorts ports) {
    ByteBuffer bytes = frame.bytes();
    int route = decoded.routeOffset();
    if (decoded.encapsulation() == Encapsulation.INFINIBAND) {
      Lrh lrh = new Lrh().wrap(bytes, route);
      return bytes.limit() < route + Lrh.LENGTH
          ? UNKNOWN
          : new PacketAddresses(name(lrh.sourceLid()), name(lrh.destinationLid()));
    }
    if (bytes.limit() < decoded.bthOffset()) {
      return UNKNOWN;
    }
    PacketAddresses ends =
        decoded.encapsulation() == Encapsulation.ROCE_V2_IPV4
            ? new PacketAddresses(address(bytes, route + 12, 4), address(bytes, route + 16, 4))
            : ofGrh(bytes, route);
    // Two devices on one address differ only in their ports.
    UdpDatagram datagram = ends.source.equals(ends.destination) ? UdpDatagram.in(frame) : null;
    if (datagram == null) {
      return ends;
    }
    int bth = decoded.bthOffset();
    boolean management =
        bytes.limit() >= bth + Bth.LENGTH && (bytes.getInt(bth + 4) & 0xFFFFFF) <= Mad.GSI_QP;
    return new PacketAddresses(
        NetUtil.toSocketAddressString(ends.source, ports.ofSender(datagram, management)),
        NetUtil.toSocketAddressString(ends.destination, datagram.destinationPort()));
  }

  private static String name(int lid) {
    if (lid == SmpFields.PERMISSIVE_LID) {
      return "directed";
    }
    return (lid < SmpFields.FIRST_MULTICAST_LID ? "LID " : "MLID ") + lid;
  }

  static PacketAddresses ofGrh(ByteBuffer bytes, int grh) {
    return new PacketAddresses(address(bytes, grh + 8, 16), address(bytes, grh + 24, 16));
  }

  private static String address(ByteBuffer buffer, int at, int length) {
    byte[] bytes = new byte[length];
    buffer.get(at, bytes);
    // An IPv4-mapped GID is shown as its IPv4 address.
    return bytes.length == 4
        ? NetUtil.bytesToIpAddress(bytes)
        : NetUtil.toAddressString(Gid.of(bytes).toAddress());
  }

  public PacketAddresses reversed() {
    return new PacketAddresses(destination, source);
  }
}
