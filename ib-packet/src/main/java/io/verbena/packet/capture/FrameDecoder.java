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

/**
 * Finds the transport packet in a frame, and checks its CRCs against the headers that really
 * carried it. No content of a frame makes it throw. Lengths come from the routing headers, so
 * Ethernet padding and an FCS do no harm.
 */
public final class FrameDecoder {
  private static final int ROCE_V2_PORT = 4791;

  private static final int ETHER_TYPE_AT = 12;
  private static final int VLAN_TAG = 4;
  private static final int TYPE_IPV4 = 0x0800;
  private static final int TYPE_IPV6 = 0x86DD;
  private static final int TYPE_ROCE_V1 = 0x8915;
  private static final int TYPE_VLAN = 0x8100;
  private static final int TYPE_SERVICE_VLAN = 0x88A8;

  private static final int IPV4_HEADER = 20;
  private static final int MORE_FRAGMENTS = 0x2000;
  private static final int FRAGMENT_OFFSET = 0x1FFF;
  private static final int UDP = 17;
  private static final int UDP_HEADER = 8;

  private static final Decoded FOREIGN = new Decoded.Foreign();

  private final Frame frame;
  private final ByteBuffer bytes;
  private final int udpPort;

  private FrameDecoder(Frame frame, int udpPort) {
    this.frame = frame;
    this.bytes = frame.bytes();
    this.udpPort = udpPort;
  }

  public static Decoded decode(Frame frame) {
    return decode(frame, ROCE_V2_PORT);
  }

  /** Decodes with RoCEv2 taken to be whatever goes to {@code udpPort}. */
  public static Decoded decode(Frame frame, int udpPort) {
    FrameDecoder decoder = new FrameDecoder(frame, udpPort);
    return switch (frame.link()) {
      case ETHERNET -> decoder.ethernet();
      case INFINIBAND -> decoder.infiniband();
      case OTHER -> FOREIGN;
    };
  }

  private Decoded ethernet() {
    for (int at = ETHER_TYPE_AT; has(at + 2); at += VLAN_TAG) {
      int type = u16(at);
      if (type != TYPE_VLAN && type != TYPE_SERVICE_VLAN) {
        return switch (type) {
          case TYPE_IPV4 -> ipv4(at + 2);
          case TYPE_IPV6 -> ipv6(at + 2);
          case TYPE_ROCE_V1 -> global(ROCE_V1, at + 2, at + 2);
          default -> FOREIGN;
        };
      }
    }
    return FOREIGN;
  }

  private Decoded ipv4(int ip) {
    if (!has(ip + IPV4_HEADER) || u8(ip) >> 4 != 4 || u8(ip + 9) != UDP) {
      return FOREIGN;
    }
    int udp = ip + 4 * (u8(ip) & 0xF);
    if (udp < ip + IPV4_HEADER || (u16(ip + 6) & FRAGMENT_OFFSET) != 0 || !isRoce(udp)) {
      return FOREIGN;
    }
    if ((u16(ip + 6) & MORE_FRAGMENTS) != 0) {
      return new Decoded.Malformed(ROCE_V2_IPV4, "it is an IP fragment, which RoCEv2 forbids");
    }
    return udp(ROCE_V2_IPV4, ip, udp, ip + u16(ip + 2));
  }

  private Decoded ipv6(int ip) {
    int udp = ip + Grh.LENGTH;
    if (!isRoce(udp)) {
      return FOREIGN;
    }
    Grh header = new Grh().wrap(bytes, ip);
    return header.version() == Grh.VERSION && header.nextHeader() == UDP
        ? udp(ROCE_V2_IPV6, ip, udp, udp + header.payloadLength())
        : FOREIGN;
  }

  private boolean isRoce(int udp) {
    return has(udp + UDP_HEADER) && u16(udp + 2) == udpPort;
  }

  private Decoded udp(Encapsulation encapsulation, int ip, int udp, int end) {
    if (udp + u16(udp + 4) != end) {
      return new Decoded.Malformed(
          encapsulation, "UDP counts " + u16(udp + 4) + " bytes where IP counts " + (end - udp));
    }
    return transport(encapsulation, ip, udp + UDP_HEADER, end);
  }

  private Decoded infiniband() {
    if (!has(Lrh.LENGTH)) {
      return tooShort(INFINIBAND, Lrh.LENGTH);
    }
    Lrh lrh = new Lrh().wrap(bytes, 0);
    if (lrh.nextHeader() == Lrh.NEXT_BTH) {
      return transport(INFINIBAND, 0, Lrh.LENGTH, lrh.packetLength());
    }
    if (lrh.nextHeader() != Lrh.NEXT_GRH) {
      return FOREIGN;
    }
    int bth = Lrh.LENGTH + Grh.LENGTH;
    if (has(bth)) {
      int end = bth + new Grh().wrap(bytes, Lrh.LENGTH).payloadLength();
      if (end != lrh.packetLength()) {
        return new Decoded.Malformed(
            INFINIBAND,
            "the LRH counts " + lrh.packetLength() + " bytes where the GRH counts " + end);
      }
    }
    return global(INFINIBAND, 0, Lrh.LENGTH);
  }

  private Decoded global(Encapsulation encapsulation, int route, int at) {
    int bth = at + Grh.LENGTH;
    if (!has(bth)) {
      return tooShort(encapsulation, bth);
    }
    Grh grh = new Grh().wrap(bytes, at);
    if (grh.version() != Grh.VERSION || grh.nextHeader() != Grh.NEXT_BTH) {
      return new Decoded.Malformed(
          encapsulation,
          "the GRH has version " + grh.version() + " and next header " + grh.nextHeader());
    }
    return transport(encapsulation, route, bth, bth + grh.payloadLength());
  }

  /** The packet from {@code bth} to {@code end}, which is just past its ICRC. */
  private Decoded transport(Encapsulation encapsulation, int route, int bth, int end) {
    boolean hasVcrc = encapsulation == INFINIBAND;
    int frameEnd = hasVcrc ? end + Vcrc.LENGTH : end;
    if (!has(frameEnd)) {
      return tooShort(encapsulation, frameEnd);
    }
    Packet packet = new Packet();
    Packet.Defect defect = packet.parse(bytes, bth, end - bth);
    if (defect != null) {
      return new Decoded.Malformed(encapsulation, describe(defect, bth, end - bth));
    }
    return new Decoded.Transport(
        encapsulation,
        route,
        packet,
        Icrc.holds(encapsulation, bytes, route, end - route),
        !hasVcrc || Vcrc.holds(bytes, route, frameEnd - route));
  }

  private String describe(Packet.Defect defect, int bth, int length) {
    return switch (defect) {
      case TRUNCATED -> Math.max(0, length) + " bytes are too few for the transport headers";
      case BAD_LENGTH -> "opcode 0x%02x cannot be ".formatted(u8(bth)) + length + " bytes long";
      case BAD_VERSION -> "the BTH's transport version is not 0";
      case UNKNOWN_OPCODE -> "opcode 0x%02x is unknown".formatted(u8(bth));
    };
  }

  private Decoded tooShort(Encapsulation encapsulation, int needed) {
    return new Decoded.Malformed(
        encapsulation,
        frame.isCut()
            ? "the capture kept "
                + bytes.limit()
                + " of the frame's "
                + frame.wireLength()
                + " bytes"
            : "the frame has " + bytes.limit() + " bytes, and its headers need " + needed);
  }

  private boolean has(int length) {
    return length <= bytes.limit();
  }

  private int u8(int at) {
    return bytes.get(at) & 0xFF;
  }

  private int u16(int at) {
    return bytes.getShort(at) & 0xFFFF;
  }
}
