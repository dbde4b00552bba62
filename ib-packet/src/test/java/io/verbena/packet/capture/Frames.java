package io.verbena.packet.capture;

import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import java.nio.ByteBuffer;
import java.time.Instant;

/** Made-up frames, each with one sealed 5-byte SEND. */
enum Frames {
  LOCAL(Encapsulation.INFINIBAND, 0, 8),
  GLOBAL(Encapsulation.INFINIBAND, 0, 48),
  ROCE_V1(Encapsulation.ROCE_V1, 14, 54),
  IPV4(Encapsulation.ROCE_V2_IPV4, 14, 42),
  IPV4_WITH_OPTIONS(Encapsulation.ROCE_V2_IPV4, 14, 46),
  IPV6(Encapsulation.ROCE_V2_IPV6, 14, 62);

  static final int PSN = 0x123456;
  private static final int PACKET = 24;

  final Encapsulation encapsulation;
  final int route;
  final int bth;

  Frames(Encapsulation encapsulation, int route, int bth) {
    this.encapsulation = encapsulation;
    this.route = route;
    this.bth = bth;
  }

  byte[] bytes() {
    int end = bth + PACKET;
    ByteBuffer out = ByteBuffer.allocate(route == 0 ? end + Vcrc.LENGTH : end);
    switch (this) {
      case LOCAL -> new Lrh().wrap(out, 0).set(1, 2, Lrh.NEXT_BTH, 3, end, 4);
      case GLOBAL -> {
        new Lrh().wrap(out, 0).set(1, 2, Lrh.NEXT_GRH, 3, end, 4);
        new Grh().wrap(out, Lrh.LENGTH).set(5, 6, PACKET, Grh.NEXT_BTH, 7);
      }
      case ROCE_V1 ->
          new Grh().wrap(out.putShort(12, (short) 0x8915), route).set(5, 6, PACKET, 0x1B, 7);
      case IPV4, IPV4_WITH_OPTIONS -> {
        out.position(12).putShort((short) 0x0800);
        out.putInt(0x4000_0000 | ((bth - 8 - route) / 4) << 24 | (end - route));
        udp(out.putInt(0xBEEF_4000).putInt(0x4011_0000));
      }
      case IPV6 -> {
        new Grh().wrap(out.putShort(12, (short) 0x86DD), route).set(5, 6, 8 + PACKET, 17, 7);
        udp(out);
      }
    }
    Opcode send = Opcode.of(TransportService.RC, Operation.SEND_ONLY);
    new Packet().start(out, bth, send, 5, 0, Bth.DEFAULT_PKEY, 17, PSN);
    Icrc.seal(encapsulation, out, route, end - route);
    if (route == 0) {
      Vcrc.seal(out, 0, out.limit());
    }
    return out.array();
  }

  private void udp(ByteBuffer out) {
    out.putInt(bth - 8, 50_000 << 16 | 4791).putInt(bth - 4, (8 + PACKET) << 16);
  }

  CapturedFrame frame(byte[] bytes, int wireLength) {
    CapturedFrame.Link link =
        route == 0 ? CapturedFrame.Link.INFINIBAND : CapturedFrame.Link.ETHERNET;
    return new CapturedFrame(1, Instant.EPOCH, link, ByteBuffer.wrap(bytes), wireLength);
  }

  DecodedFrame decode(byte[] bytes) {
    return FrameDecoder.decode(frame(bytes, bytes.length));
  }
}
