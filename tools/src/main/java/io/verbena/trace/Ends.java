package io.verbena.trace;

import io.netty.util.NetUtil;
import io.verbena.packet.capture.Datagram;
import io.verbena.packet.capture.Decoded;
import io.verbena.packet.capture.Frame;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.mad.Smp;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;

/** Who sent a packet, and to whom: IP addresses, GIDs, or LIDs as in {@code LID 4}. */
public record Ends(String source, String destination) {
  private static final Ends UNKNOWN = new Ends("?", "?");

  static Ends of(Frame frame, Decoded.Announced decoded) {
    ByteBuffer bytes = frame.bytes();
    int route = decoded.routeOffset();
    if (decoded.encapsulation() == Encapsulation.INFINIBAND) {
      Lrh lrh = new Lrh().wrap(bytes, route);
      return bytes.limit() < route + Lrh.LENGTH
          ? UNKNOWN
          : new Ends(name(lrh.sourceLid()), name(lrh.destinationLid()));
    }
    if (bytes.limit() < decoded.bthOffset()) {
      return UNKNOWN;
    }
    Ends ends =
        decoded.encapsulation() == Encapsulation.ROCE_V2_IPV4
            ? new Ends(address(bytes, route + 12, 4), address(bytes, route + 16, 4))
            : ofGrh(bytes, route);
    // Two devices on one address differ only in their ports.
    Datagram datagram = ends.source.equals(ends.destination) ? Datagram.in(frame) : null;
    return datagram == null
        ? ends
        : new Ends(
            NetUtil.toSocketAddressString(ends.source, datagram.sourcePort()),
            NetUtil.toSocketAddressString(ends.destination, datagram.destinationPort()));
  }

  private static String name(int lid) {
    if (lid == Smp.PERMISSIVE_LID) {
      return "directed";
    }
    return (lid < Smp.FIRST_MULTICAST_LID ? "LID " : "MLID ") + lid;
  }

  static Ends ofGrh(ByteBuffer bytes, int grh) {
    return new Ends(address(bytes, grh + 8, 16), address(bytes, grh + 24, 16));
  }

  private static String address(ByteBuffer buffer, int at, int length) {
    byte[] bytes = new byte[length];
    buffer.get(at, bytes);
    return address(bytes);
  }

  /** An IPv4-mapped GID is shown as its IPv4 address. */
  static String address(byte[] bytes) {
    return bytes.length == 4
        ? NetUtil.bytesToIpAddress(bytes)
        : NetUtil.toAddressString(Gid.of(bytes).toAddress());
  }

  public Ends reversed() {
    return new Ends(destination, source);
  }
}
