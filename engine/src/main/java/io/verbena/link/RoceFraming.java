package io.verbena.link;

import io.verbena.packet.crc.RxeFlushIcrc;
import io.verbena.packet.crc.UdpIcrc;
import io.verbena.packet.header.Operation;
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

    /**
     * Takes the start of a run at once, if nothing is unusual about it, and returns how many
     * packets that was. A run is {@code count} packets that are like the inbound one, have the PSNs
     * that follow, and lie {@code stride} apart. If the first asks for an ACK, that stands for the
     * last.
     */
    default int receiveRun(InboundPacket inbound, int count, int stride) {
      return 0;
    }

    /** These bytes of the inbound buffer are not a good packet. */
    default void drop(Counter reason, InboundPacket inbound, int offset, int length) {
      count(reason, 1);
    }

    /** The train's buffer is about to be reused. */
    void endOfTrain();

    void count(Counter counter, long amount);
  }

  /** A train whose IPv4 IDs were guessed wrong so often is not numbered as Linux numbers ours. */
  private static final int MOST_WRONG_GUESSES = 2;

  private final Gid address;
  private final @Nullable TrainKernel kernel;
  private final int udpPort;
  private final UdpIcrc outgoing = new UdpIcrc();
  private final UdpIcrc incoming = new UdpIcrc();
  private final RxeFlushIcrc outgoingFlush = new RxeFlushIcrc();
  private final RxeFlushIcrc incomingFlush = new RxeFlushIcrc();

  public RoceFraming(Gid address, int udpPort, @Nullable TrainKernel kernel) {
    this.kernel = kernel;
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
        out.packetLength(train),
        out.takeSummed(train));
  }

  /** Writes the ICRCs of part of a train that is to be sent by itself. */
  public void seal(
      OutboundBatch out, Route route, int sourcePort, int offset, int length, int packetLength) {
    seal(out, route, sourcePort, offset, length, packetLength, 0);
  }

  private void seal(
      OutboundBatch out,
      Route route,
      int sourcePort,
      int offset,
      int length,
      int packetLength,
      long summed) {
    Gid to = route.destination();
    outgoing.path(address.high(), address.low(), sourcePort, to.high(), to.low(), route.udpPort());
    ByteBuffer bytes = out.buffer().bytes();
    int id = 0;
    if (kernel != null && length >= 2 * packetLength && packetLength != RxeFlushIcrc.LENGTH) {
      id = length / packetLength;
      kernel.seal(out.buffer(), offset, packetLength, id, outgoing, summed);
    }
    for (int at = id * packetLength; at < length; at += packetLength, id++) {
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
    int packets = 0;
    int nextId = 0;
    int wrongGuesses = 0;
    int at = 0;
    do {
      int size = Math.min(packetLength, length - at);
      Counter drop = null;
      if (size < Packet.MIN_LENGTH) {
        drop = Counter.DROPPED_TRUNCATED;
      } else if (size > Packet.MAX_LENGTH || size % 4 != 0) {
        drop = Counter.DROPPED_BAD_LENGTH;
      } else if (!sameFamily) {
        drop = Counter.DROPPED_WRONG_PEER;
      }
      int right = 0;
      if (drop == null && length - at >= 2 * size && wrongGuesses < MOST_WRONG_GUESSES) {
        right = countRight(inbound.buffer(), offset + at, size, (length - at) / size, nextId);
        wrongGuesses += right == 0 ? 1 : 0;
      }
      if (drop != null) {
        sink.drop(drop, inbound, offset + at, size);
      } else if (right > 0) {
        handOn(inbound, offset + at, size, right, nextId, sink);
        nextId = (nextId + right) & 0xFFFF;
      } else {
        nextId = (verifyAndHandOn(inbound, offset + at, size, nextId, sink) + 1) & 0xFFFF;
      }
      packets += Math.max(1, right);
      at += Math.max(1, right) * size;
    } while (at < length);
    sink.endOfTrain();
    sink.count(Counter.PACKETS_RECEIVED, packets);
    sink.count(Counter.BYTES_RECEIVED, length);
  }

  private int countRight(PacketBuffer train, int offset, int size, int count, int firstId) {
    if (kernel != null) {
      return kernel.verify(train, offset, size, count, incoming, firstId);
    }
    int right = 0;
    for (int id = firstId;
        right < count && incoming.verify(train.bytes(), offset + right * size, size, id) == id;
        id = (id + 1) & 0xFFFF) {
      right++;
    }
    return right;
  }

  /** Returns the packet's IPv4 ID, or {@link UdpIcrc#WRONG}. */
  private int verifyAndHandOn(InboundPacket inbound, int offset, int size, int guess, Sink sink) {
    ByteBuffer bytes = inbound.buffer().bytes();
    int id = incoming.verify(bytes, offset, size, guess);
    if (id == UdpIcrc.WRONG && RxeFlushIcrc.appliesTo(bytes, offset, size)) {
      incomingFlush.toStandard(bytes, offset);
      id = incoming.verify(bytes, offset, size, guess);
    }
    inbound.ipv4Id(id);
    Counter drop = parse(inbound, offset, size);
    if (id == UdpIcrc.WRONG && (drop != null || !EchoMad.waivesIcrc(inbound.packet()))) {
      drop = Counter.DROPPED_BAD_ICRC;
    }
    if (drop == null) {
      sink.receive(inbound);
    } else {
      sink.drop(drop, inbound, offset, size);
    }
    return id;
  }

  /** Hands on intact packets of one size, in runs as far as the sink takes those. */
  public static void handOn(
      InboundPacket inbound, int offset, int size, int count, int firstId, Sink sink) {
    Packet packet = inbound.packet();
    int singleUntil = 0;
    for (int index = 0; index < count; ) {
      int at = offset + index * size;
      Counter drop = parse(inbound, at, size);
      int run =
          drop == null && index >= singleUntil && formsRuns(packet)
              ? packet.runLength(count - index)
              : 1;
      if (run > 1) {
        singleUntil = index + run;
        index += sink.receiveRun(inbound, run, size);
      } else if (drop == null) {
        inbound.ipv4Id((firstId + index++) & 0xFFFF);
        sink.receive(inbound);
      } else {
        sink.drop(drop, inbound, at, size);
        index++;
      }
    }
  }

  private static boolean formsRuns(Packet packet) {
    return packet.operation().isMiddle() || packet.operation() == Operation.WRITE_ONLY;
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
