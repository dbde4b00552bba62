package io.verbena.link;

import io.verbena.packet.crc.RxeFlushIcrc;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Packet;
import io.verbena.packet.mad.EchoMad;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * RoCEv2 on one local address or group, and port: seals trains with ICRCs, and checks and splits
 * them.
 */
public final class RoceFraming {
  /** Takes the good packets, and the reasons why others were dropped. */
  public interface Sink {
    /** A datagram has come to {@code udpPort}, and none of it is checked yet. */
    default void startOfTrain(
        InboundPacket inbound, int udpPort, int offset, int length, int packetLength) {}

    void receive(InboundPacket inbound);

    /** These bytes of the inbound buffer are not a good packet. */
    default void drop(Counter reason, InboundPacket inbound, int offset, int length) {
      count(reason, 1);
    }

    /** The train's buffer is about to be reused. */
    void endOfTrain();

    void count(Counter counter, long amount);
  }

  private final Gid address;
  private final int udpPort;
  private final UdpIcrc outgoing = new UdpIcrc();
  private final UdpIcrc incoming = new UdpIcrc();
  private final RxeFlushIcrc outgoingFlush = new RxeFlushIcrc();
  private final RxeFlushIcrc incomingFlush = new RxeFlushIcrc();

  public RoceFraming(Gid address, int udpPort) {
    this.address = address;
    this.udpPort = udpPort;
  }

  /** Writes the ICRCs of a train. Linux numbers its packets' IPv4 IDs from 0. */
  public void seal(OutboundBatch out, int train, int sourcePort) {
    seal(
        out,
        out.route(train),
        sourcePort,
        out.offset(train),
        out.length(train),
        out.packetLength(train));
  }

  /** Writes the ICRCs of part of a train that is to be sent by itself. */
  public void seal(
      OutboundBatch out, Route route, int sourcePort, int offset, int length, int packetLength) {
    Gid to = route.destination();
    outgoing.path(address.high(), address.low(), sourcePort, to.high(), to.low(), route.udpPort());
    ByteBuffer bytes = out.buffer().bytes();
    for (int at = 0, id = 0; at < length; at += packetLength, id++) {
      int size = Math.min(packetLength, length - at);
      outgoing.seal(bytes, offset + at, size, id);
      if (route.rxeFlushIcrc() && RxeFlushIcrc.appliesTo(bytes, offset + at, size)) {
        outgoingFlush.fromStandard(bytes, offset + at);
      }
    }
  }

  /** Hands on the good packets of one datagram, whose origin {@code inbound} has been told. */
  public void split(InboundPacket inbound, int offset, int length, int packetLength, Sink sink) {
    incoming.path(
        inbound.sourceHigh(),
        inbound.sourceLow(),
        inbound.sourcePort(),
        address.high(),
        address.low(),
        udpPort);
    inbound.destination(address);
    sink.startOfTrain(inbound, udpPort, offset, length, packetLength);
    // Linux lets an IPv6 packet claim an IPv4-mapped source, to which no answer could go.
    boolean sameFamily = inbound.isFromIpv4() == address.isIpv4();
    ByteBuffer bytes = inbound.buffer().bytes();
    int packets = 0;
    int nextId = 0;
    int at = 0;
    do {
      int size = Math.min(packetLength, length - at);
      Counter drop;
      if (size < Packet.MIN_LENGTH) {
        drop = Counter.DROPPED_TRUNCATED;
      } else if (size > Packet.MAX_LENGTH || size % 4 != 0) {
        drop = Counter.DROPPED_BAD_LENGTH;
      } else if (!sameFamily) {
        drop = Counter.DROPPED_WRONG_PEER;
      } else {
        int id = incoming.verify(bytes, offset + at, size, nextId);
        if (id == UdpIcrc.WRONG && RxeFlushIcrc.appliesTo(bytes, offset + at, size)) {
          incomingFlush.toStandard(bytes, offset + at);
          id = incoming.verify(bytes, offset + at, size, nextId);
        }
        inbound.ipv4Id(id);
        nextId = (id + 1) & 0xFFFF;
        drop = parse(inbound, offset + at, size);
        if (id == UdpIcrc.WRONG && (drop != null || !EchoMad.waivesIcrc(inbound.packet()))) {
          drop = Counter.DROPPED_BAD_ICRC;
        }
      }
      if (drop == null) {
        sink.receive(inbound);
      } else {
        sink.drop(drop, inbound, offset + at, size);
      }
      packets++;
      at += size;
    } while (at < length);
    sink.endOfTrain();
    sink.count(Counter.PACKETS_RECEIVED, packets);
    sink.count(Counter.BYTES_RECEIVED, length);
  }

  static @Nullable Counter parse(InboundPacket inbound, int offset, int length) {
    Packet.Defect defect = inbound.packet().parse(inbound.buffer().bytes(), offset, length);
    if (defect == null) {
      return null;
    }
    return switch (defect) {
      case TRUNCATED -> Counter.DROPPED_TRUNCATED;
      case BAD_LENGTH -> Counter.DROPPED_BAD_LENGTH;
      case BAD_VERSION -> Counter.DROPPED_BAD_VERSION;
      case UNKNOWN_OPCODE -> Counter.DROPPED_UNKNOWN_OPCODE;
    };
  }

  public boolean isForGroup() {
    return address.isMulticast();
  }
}
