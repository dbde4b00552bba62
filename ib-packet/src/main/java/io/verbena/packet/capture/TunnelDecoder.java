package io.verbena.packet.capture;

import static io.verbena.packet.capture.EthernetHeaders.TYPE_IPV4;
import static io.verbena.packet.capture.EthernetHeaders.TYPE_IPV6;

import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Ipv4Header;
import java.nio.ByteBuffer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes a frame out of GRE, ERSPAN, VXLAN, Geneve and MPLS. No content of a frame makes it throw.
 * What names a tunnel goes into the point of capture, as do VLANs and the hop limit.
 */
public final class TunnelDecoder {
  /** The most tunnels that are opened around one frame. A stack of MPLS labels is one. */
  public static final int MAX_DEPTH = 8;

  private static final int GRE = 47;
  private static final int GRE_CHECKSUM = 0x8000;
  private static final int GRE_KEY = 0x2000;
  private static final int GRE_SEQUENCE = 0x1000;
  private static final int GRE_ROUTING_AND_VERSION = 0x4007;

  private static final int VXLAN_PORT = 4789;
  private static final int LINUX_VXLAN_PORT = 8472;
  private static final int GENEVE_PORT = 6081;
  private static final int MPLS_PORT = 6635;

  private static final int TYPE_ETHERNET = 0x6558;
  private static final int TYPE_ERSPAN = 0x88BE;
  private static final int TYPE_ERSPAN_3 = 0x22EB;
  private static final int TYPE_MPLS = 0x8847;
  private static final int TYPE_MPLS_MULTICAST = 0x8848;

  private static final int ERSPAN_SESSION = 0x3FF;
  private static final int ERSPAN_3_EGRESS = 0x8;
  private static final int ERSPAN_3_SUBHEADER = 0x1;
  private static final int ERSPAN_3_IP_FRAME = 2;
  private static final int MPLS_BOTTOM = 0x100;

  private final CapturedFrame frame;
  private final IntPredicate rocePorts;
  private long point;

  /** Where the tunnel's payload ends, which leaves out the outer frame's padding and FCS. */
  private long end;

  private TunnelDecoder(SightedFrame outer, IntPredicate rocePorts) {
    this.frame = outer.frame();
    this.rocePorts = rocePorts;
    this.point = outer.point();
    this.end = Math.max(frame.wireLength(), frame.bytes().limit());
  }

  /** The innermost frame. A datagram to one of {@code rocePorts} is never taken for a tunnel. */
  public static SightedFrame open(SightedFrame outer, IntPredicate rocePorts) {
    SightedFrame sighted = outer;
    for (int depth = 0; sighted.frame().link() == CapturedFrame.Link.ETHERNET; depth++) {
      TunnelDecoder layer = new TunnelDecoder(sighted, rocePorts);
      CapturedFrame inner = layer.ethernet();
      if (inner == null || depth == MAX_DEPTH) {
        return new SightedFrame(sighted.frame(), layer.point);
      }
      sighted = new SightedFrame(inner, layer.point);
    }
    return sighted;
  }

  private @Nullable CapturedFrame ethernet() {
    int at = EthernetHeaders.payloadOffset(frame.bytes());
    if (at == 0) {
      return null;
    }
    for (int tag = EthernetHeaders.HEADER; tag < at; tag += 4) {
      mark(u16(tag) & 0xFFF);
    }
    return switch (u16(at - 2)) {
      case TYPE_IPV4 -> ipv4(at);
      case TYPE_IPV6 -> ipv6(at);
      case TYPE_MPLS, TYPE_MPLS_MULTICAST -> mpls(at);
      default -> null;
    };
  }

  private @Nullable CapturedFrame ipv4(int at) {
    int header = 4 * (u8(at) & 0xF);
    boolean laterFragment = (u16(at + 6) & UdpDatagram.FRAGMENT_OFFSET) != 0;
    if (u8(at) >> 4 != 4 || header < Ipv4Header.LENGTH || laterFragment) {
      return null;
    }
    mark(u8(at + 8));
    markWords(at + 12, 2);
    end = Math.min(end, at + u16(at + 2));
    return transport(u8(at + 9), at + header);
  }

  private @Nullable CapturedFrame ipv6(int at) {
    mark(u8(at + 7));
    markWords(at + 8, 8);
    end = Math.min(end, at + Grh.LENGTH + u16(at + 4));
    return u8(at) >> 4 == 6 ? transport(u8(at + 6), at + Grh.LENGTH) : null;
  }

  private @Nullable CapturedFrame transport(int protocol, int at) {
    if (protocol == GRE) {
      return gre(at);
    }
    int port = u16(at + 2);
    if (protocol != Ipv4Header.UDP || rocePorts.test(port)) {
      return null;
    }
    int header = at + Ipv4Header.UDP_HEADER;
    return switch (port) {
      case VXLAN_PORT, LINUX_VXLAN_PORT -> overlay(header, 0, TYPE_ETHERNET);
      case GENEVE_PORT ->
          u8(header) >> 6 == 0 ? overlay(header, 4 * (u8(header) & 0x3F), u16(header + 2)) : null;
      case MPLS_PORT -> mpls(header);
      default -> null;
    };
  }

  /** VXLAN and Geneve both have 8 bytes, with the network's number in the same place. */
  private @Nullable CapturedFrame overlay(int at, int options, int type) {
    mark(word(at + 4) >>> 8);
    return inner(type, at + 8 + options);
  }

  private @Nullable CapturedFrame gre(int at) {
    int flags = u16(at);
    if ((flags & GRE_ROUTING_AND_VERSION) != 0) {
      return null;
    }
    int body = at + 4 + 4 * Integer.bitCount(flags & (GRE_CHECKSUM | GRE_KEY | GRE_SEQUENCE));
    return switch (u16(at + 2)) {
      // Type I has no sequence number, and no header of its own.
      case TYPE_ERSPAN -> (flags & GRE_SEQUENCE) == 0 ? inner(TYPE_ETHERNET, body) : erspan2(body);
      case TYPE_ERSPAN_3 -> erspan3(body);
      default -> inner(u16(at + 2), body);
    };
  }

  private @Nullable CapturedFrame erspan2(int at) {
    mark(word(at) & ERSPAN_SESSION);
    return inner(TYPE_ETHERNET, at + 8);
  }

  private @Nullable CapturedFrame erspan3(int at) {
    int flags = u16(at + 10);
    mark(word(at) & ERSPAN_SESSION);
    mark(flags & ERSPAN_3_EGRESS);
    int body = at + ((flags & ERSPAN_3_SUBHEADER) == 0 ? 12 : 20);
    boolean ip = (flags >> 10 & 0x1F) == ERSPAN_3_IP_FRAME;
    return inner(ip ? (u8(body) >> 4 == 4 ? TYPE_IPV4 : TYPE_IPV6) : TYPE_ETHERNET, body);
  }

  /** MPLS does not say what it carries, so the first bytes have to. */
  private @Nullable CapturedFrame mpls(int first) {
    int at = first;
    int label;
    do {
      label = word(at);
      mark(label >>> 12);
      at += 4;
    } while ((label & MPLS_BOTTOM) == 0 && at < frame.bytes().limit());
    if (u8(at) >= 0x45 && u8(at) <= 0x4F && isFollowed(u8(at + 9))) {
      return inner(TYPE_IPV4, at);
    }
    if (u8(at) >> 4 == 6 && isFollowed(u8(at + 6))) {
      return inner(TYPE_IPV6, at);
    }
    boolean controlWord = u16(at) == 0;
    return inner(TYPE_ETHERNET, controlWord ? at + 4 : at);
  }

  private static boolean isFollowed(int protocol) {
    return protocol == Ipv4Header.UDP || protocol == GRE;
  }

  /** What starts at {@code at}, behind an Ethernet header with no addresses if it has none. */
  private @Nullable CapturedFrame inner(int type, int at) {
    int kept = (int) Math.min(end, frame.bytes().limit()) - at;
    if (kept <= 0) {
      return null;
    }
    int added = type == TYPE_ETHERNET ? 0 : EthernetHeaders.HEADER;
    ByteBuffer bytes = ByteBuffer.allocate(added + kept).put(added, frame.bytes(), at, kept);
    if (added > 0) {
      bytes.putShort(EthernetHeaders.TYPE_AT, (short) type);
    }
    return new CapturedFrame(frame.number(), frame.time(), frame.link(), bytes, added + end - at);
  }

  private void mark(int value) {
    point = SightedFrame.mix(point, value);
  }

  private void markWords(int at, int count) {
    for (int index = 0; index < count; index++) {
      mark(word(at + 4 * index));
    }
  }

  /** Bytes past the frame's end read as 0, and {@link #inner} then finds nothing. */
  private int u8(int at) {
    return at < frame.bytes().limit() ? frame.bytes().get(at) & 0xFF : 0;
  }

  private int u16(int at) {
    return u8(at) << 8 | u8(at + 1);
  }

  private int word(int at) {
    return u16(at) << 16 | u16(at + 2);
  }
}
