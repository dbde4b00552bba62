package io.verbena.packet.capture;

import static io.verbena.packet.header.Encapsulation.INFINIBAND;
import static io.verbena.packet.header.Encapsulation.ROCE_V1;
import static io.verbena.packet.header.Encapsulation.ROCE_V2_IPV4;
import static io.verbena.packet.header.Encapsulation.ROCE_V2_IPV6;

import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import java.nio.ByteBuffer;
import java.util.function.IntPredicate;

/**
 * Finds the transport packet in a frame, and checks its CRCs against the headers that really
 * carried it. No content of a frame makes it throw. Lengths come from the routing headers, so
 * Ethernet padding and an FCS do no harm.
 */
public final class FrameDecoder {
  public static final int ROCE_V2_PORT = 4791;

  private static final DecodedFrame FOREIGN = new DecodedFrame.Foreign();

  private final CapturedFrame frame;
  private final ByteBuffer bytes;
  private final Encapsulation encapsulation;
  private final int route;
  private final int bth;

  private FrameDecoder(CapturedFrame frame, Encapsulation encapsulation, int route, int bth) {
    this.frame = frame;
    this.bytes = frame.bytes();
    this.encapsulation = encapsulation;
    this.route = route;
    this.bth = bth;
  }

  public static DecodedFrame decode(CapturedFrame frame) {
    return decode(frame, port -> port == ROCE_V2_PORT);
  }

  /** Decodes with RoCEv2 taken to be whatever goes to or from one of {@code udpPorts}. */
  public static DecodedFrame decode(CapturedFrame frame, IntPredicate udpPorts) {
    return switch (frame.link()) {
      case ETHERNET -> ethernet(frame, udpPorts);
      case INFINIBAND -> infiniband(frame);
      case OTHER -> FOREIGN;
    };
  }

  private static DecodedFrame ethernet(CapturedFrame frame, IntPredicate udpPorts) {
    UdpDatagram datagram = UdpDatagram.in(frame);
    if (datagram != null && datagram.isOn(udpPorts)) {
      Encapsulation encapsulation = datagram.isIpv4() ? ROCE_V2_IPV4 : ROCE_V2_IPV6;
      return new FrameDecoder(frame, encapsulation, datagram.ip(), datagram.start()).udp(datagram);
    }
    int grh = EthernetHeaders.payloadOffset(frame.bytes());
    return grh != 0 && EthernetHeaders.u16(frame.bytes(), grh - 2) == EthernetHeaders.TYPE_ROCE_V1
        ? new FrameDecoder(frame, ROCE_V1, grh, grh + Grh.LENGTH).global()
        : FOREIGN;
  }

  private static DecodedFrame infiniband(CapturedFrame frame) {
    FrameDecoder local = new FrameDecoder(frame, INFINIBAND, 0, Lrh.LENGTH);
    if (!local.has(Lrh.LENGTH)) {
      return local.tooShort(Lrh.LENGTH, 0);
    }
    Lrh lrh = new Lrh().wrap(frame.bytes(), 0);
    return switch (lrh.nextHeader()) {
      case Lrh.NEXT_BTH -> local.transport(lrh.packetLength());
      case Lrh.NEXT_GRH -> new FrameDecoder(frame, INFINIBAND, 0, Lrh.LENGTH + Grh.LENGTH).global();
      default -> FOREIGN;
    };
  }

  private DecodedFrame udp(UdpDatagram datagram) {
    if (datagram.isFragment()) {
      return malformed("it is an IP fragment, which RoCEv2 forbids");
    }
    int length = datagram.end() - datagram.udp();
    return datagram.udpLength() == length
        ? transport(datagram.end())
        : malformed("UDP counts " + datagram.udpLength() + " bytes where IP counts " + length);
  }

  private DecodedFrame global() {
    if (!has(bth)) {
      return tooShort(bth, 0);
    }
    Grh grh = new Grh().wrap(bytes, bth - Grh.LENGTH);
    int end = bth + grh.payloadLength();
    int local = encapsulation == INFINIBAND ? new Lrh().wrap(bytes, 0).packetLength() : end;
    if (local != end) {
      return malformed("the LRH counts " + local + " bytes where the GRH counts " + end);
    }
    if (grh.version() != Grh.VERSION || grh.nextHeader() != Grh.NEXT_BTH) {
      return malformed(
          "the GRH has version " + grh.version() + " and next header " + grh.nextHeader());
    }
    return transport(end);
  }

  /** The packet from the BTH to {@code end}, which is just past its ICRC. */
  private DecodedFrame transport(int end) {
    boolean hasVcrc = encapsulation == INFINIBAND;
    int frameEnd = hasVcrc ? end + Vcrc.LENGTH : end;
    int length = Math.max(0, end - bth);
    if (!has(frameEnd)) {
      return tooShort(frameEnd, length);
    }
    if (length < Packet.MIN_LENGTH) {
      return malformed(describe(Packet.Defect.TRUNCATED, length));
    }
    boolean icrcHolds = Icrc.holds(encapsulation, bytes, route, end - route);
    Packet packet = new Packet();
    Packet.Defect defect = packet.parse(bytes, bth, length);
    if (defect != null) {
      return new DecodedFrame.Malformed(
          encapsulation, route, bth, describe(defect, length), icrcHolds);
    }
    boolean vcrcHolds = !hasVcrc || Vcrc.holds(bytes, route, frameEnd - route);
    return new DecodedFrame.Transport(encapsulation, route, packet, icrcHolds, vcrcHolds);
  }

  private String describe(Packet.Defect defect, int length) {
    return switch (defect) {
      case TRUNCATED -> length + " bytes are too few for the transport headers";
      case BAD_LENGTH -> "opcode 0x%02x cannot be %d bytes long".formatted(bytes.get(bth), length);
      case BAD_VERSION -> "the BTH's transport version is not 0";
      case UNKNOWN_OPCODE -> "opcode 0x%02x is unknown".formatted(bytes.get(bth));
    };
  }

  /** A mirror port cuts a frame before the capture sees it, so only its headers tell. */
  private DecodedFrame tooShort(int needed, int length) {
    boolean mirrored =
        encapsulation != INFINIBAND && frame.wireLength() >= EthernetHeaders.MIN_FRAME;
    return mirrored || (frame.isCut() && needed <= frame.wireLength())
        ? new DecodedFrame.Cut(encapsulation, route, bth, length)
        : malformed(
            "the frame has " + frame.wireLength() + " bytes, and its headers need " + needed);
  }

  private DecodedFrame malformed(String reason) {
    return new DecodedFrame.Malformed(encapsulation, route, bth, reason, null);
  }

  private boolean has(int length) {
    return length <= bytes.limit();
  }
}
