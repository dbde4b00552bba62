package io.verbena.packet.capture;

import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.AtomicEth;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Reth;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.MadLayout;
import java.nio.ByteBuffer;

/**
 * Builds a decoded frame again in a blank buffer, from getters to setters. Only what this module
 * has no view of is copied: Ethernet, IP, UDP, payloads, and the bodies of MADs of other classes.
 */
final class Reencoder {
  private Reencoder() {}

  static ByteBuffer reencode(DecodedFrame.Transport decoded) {
    Packet from = decoded.packet();
    ByteBuffer in = from.buffer();
    int route = decoded.routeOffset();
    int end = from.offset() + from.length();
    boolean hasVcrc = decoded.encapsulation() == Encapsulation.INFINIBAND;
    ByteBuffer out = ByteBuffer.allocate(hasVcrc ? end + Vcrc.LENGTH : end).put(0, in, 0, route);
    switch (decoded.encapsulation()) {
      case INFINIBAND -> lrh(in, out, route);
      case ROCE_V1 -> grh(in, out, route);
      case ROCE_V2_IPV4, ROCE_V2_IPV6 -> out.put(route, in, route, from.offset() - route);
    }
    transport(from, out);
    Icrc.seal(decoded.encapsulation(), out, route, end - route);
    if (hasVcrc) {
      Vcrc.seal(out, route, out.limit() - route);
    }
    return out;
  }

  private static void lrh(ByteBuffer in, ByteBuffer out, int at) {
    Lrh from = new Lrh().wrap(in, at);
    new Lrh()
        .wrap(out, at)
        .set(
            from.virtualLane(),
            from.serviceLevel(),
            from.nextHeader(),
            from.destinationLid(),
            from.packetLength(),
            from.sourceLid());
    if (from.nextHeader() == Lrh.NEXT_GRH) {
      grh(in, out, at + Lrh.LENGTH);
    }
  }

  private static void grh(ByteBuffer in, ByteBuffer out, int at) {
    Grh from = new Grh().wrap(in, at);
    new Grh()
        .wrap(out, at)
        .set(
            from.trafficClass(),
            from.flowLabel(),
            from.payloadLength(),
            from.nextHeader(),
            from.hopLimit())
        .setSource(from.sourceHigh(), from.sourceLow())
        .setDestination(from.destinationHigh(), from.destinationLow());
  }

  private static void transport(Packet from, ByteBuffer out) {
    Bth bth = from.bth();
    Packet to = new Packet();
    if (from.opcode().has(ExtendedHeader.CNP_RESERVED)) {
      to.startCnp(out, from.offset(), bth.pkey(), bth.destinationQp());
      return;
    }
    to.start(
        out,
        from.offset(),
        from.opcode(),
        from.payloadLength(),
        bth.flags(),
        bth.pkey(),
        bth.destinationQp(),
        bth.psn());
    for (ExtendedHeader header : ExtendedHeader.values()) {
      if (from.opcode().has(header)) {
        extended(header, from, to);
      }
    }
    if (bth.destinationQp() <= Mad.GSI_QP) {
      mad(Mad.read(from.buffer(), from.payloadOffset())).write(out, to.payloadOffset());
    } else {
      out.put(to.payloadOffset(), from.buffer(), from.payloadOffset(), from.payloadLength());
    }
  }

  private static void extended(ExtendedHeader header, Packet from, Packet to) {
    switch (header) {
      case DETH -> to.deth().set(from.deth().qkey(), from.deth().sourceQp());
      case XRCETH -> to.xrceth().set(from.xrceth().srq());
      case FETH -> to.feth().set(from.feth().selectivity(), from.feth().placement());
      case RETH -> {
        Reth reth = from.reth();
        to.reth().set(reth.address(), reth.rkey(), reth.dmaLength());
      }
      case ATOMIC_ETH -> {
        AtomicEth atomic = from.atomicEth();
        to.atomicEth().set(atomic.address(), atomic.rkey(), atomic.swapOrAdd(), atomic.compare());
      }
      case MASK_ETH ->
          to.maskEth().set(from.maskEth().swapOrBoundaryMask(), from.maskEth().compareMask());
      case AETH -> to.aeth().set(from.aeth().syndrome(), from.aeth().msn());
      case ATOMIC_ACK_ETH -> to.atomicAckEth().set(from.atomicAckEth().original());
      case IMM_DT -> to.immDt().set(from.immDt().data());
      case IETH -> to.ieth().set(from.ieth().rkey());
      case REPORT_ETH -> throw new AssertionError("No other implementation sends a REPORT");
      case CNP_RESERVED -> throw new AssertionError("A CNP is written whole");
    }
  }

  private static Mad mad(Mad from) {
    Mad to = new Mad();
    fields(Mad.HEADER, from, to);
    if (from.get(Mad.MGMT_CLASS) == CmMessage.MGMT_CLASS) {
      fields(CmMessage.of(from).layout(), from, to);
    } else {
      MadField body =
          new MadField("Body", 8 * Mad.HEADER_LENGTH, 8 * (Mad.LENGTH - Mad.HEADER_LENGTH));
      to.set(body, from.getBytes(body));
    }
    return to;
  }

  private static void fields(MadLayout layout, Mad from, Mad to) {
    for (MadField field : layout.fields()) {
      if (field.bits() <= Long.SIZE) {
        to.set(field, from.getLong(field));
      } else {
        to.set(field, from.getBytes(field));
      }
    }
  }
}
