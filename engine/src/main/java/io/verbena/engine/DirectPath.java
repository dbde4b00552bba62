package io.verbena.engine;

import static java.util.Objects.requireNonNull;

import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.RoceFraming;
import io.verbena.link.Route;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Carries a device's traffic to its own queue pairs, from memory to memory. There is no socket and
 * no CRC, and a message's MIDDLE packets are never built. Its headers meet the same responder as
 * those from a wire do, so that checks, errors and counters cannot differ. A tap brings whole
 * packets back.
 */
public final class DirectPath {
  /** Stands for the count of packed packets in a train that has ICRCs. */
  public static final int SEALED = -1;

  /** The event loops of a device, as one of them sees them. */
  public interface Loops {
    int count();

    int own();

    /**
     * Copies a train to another loop, which will {@link #receive} it. False if that has no room.
     */
    boolean offer(
        int loop, InboundPacket from, int offset, int length, int packetLength, int packed);
  }

  private final Engine engine;
  private final OutboundBatch out;
  private final @Nullable Loops loops;
  private final InboundPacket inbound;
  private final Map<Gid, RoceFraming> framings = new HashMap<>();
  private boolean delivering;

  /** Offers the path to an engine. With no {@code loops}, that is its device's only one. */
  public DirectPath(Engine engine, OutboundBatch out, @Nullable Loops loops) {
    this.engine = engine;
    this.out = out;
    this.loops = loops;
    inbound = new InboundPacket(out.buffer());
    engine.offerDirectPath(loops == null ? 1 : loops.count());
  }

  /** Whether a delivery is under way. What it causes must leave the batch alone. */
  public boolean isDelivering() {
    return delivering;
  }

  /**
   * Delivers the trains from {@code first} to before {@code end}, and returns how many there was
   * room for. The engine must not be busy.
   */
  public int deliver(int first, int end) {
    delivering = true;
    try {
      int train = first;
      while (train < end && deliver(train)) {
        train++;
      }
      engine.endOfTrain();
      return train - first;
    } finally {
      delivering = false;
    }
  }

  private boolean deliver(int train) {
    Route route = out.route(train);
    inbound.origin(
        route.directGidIndex(), route.source().high(), route.source().low(), route.udpPort());
    inbound.destination(route.destination());
    inbound.ipFields(route.trafficClass(), route.hopLimit());
    int offset = out.offset(train);
    int length = out.storedLength(train);
    int size = out.packetLength(train);
    int packed = !out.packsRuns() ? SEALED : out.isPacked(train) ? out.packets(train) : 0;
    if (packed == SEALED) {
      framingOf(route.source(), route.udpPort()).seal(out, train, route.udpPort());
    }
    boolean crosses = loops != null && route.directLoop() != loops.own();
    if (crosses
        && !requireNonNull(loops)
            .offer(route.directLoop(), inbound, offset, length, size, packed)) {
      return false;
    }
    engine.count(Counter.PACKETS_SENT, out.packets(train));
    engine.count(Counter.BYTES_SENT, out.length(train));
    if (packed == SEALED) {
      engine.sent(out, train, train + 1, route.udpPort());
    }
    if (!crosses && packed == SEALED) {
      framingOf(route.destination(), route.udpPort()).split(inbound, offset, length, size, engine);
    } else if (!crosses) {
      receive(engine, inbound, offset, length, size, packed);
    }
    return true;
  }

  private RoceFraming framingOf(Gid address, int udpPort) {
    return framings.computeIfAbsent(address, _ -> new RoceFraming(address, udpPort, null));
  }

  /**
   * Gives an engine a train that has no ICRCs, and stands for {@code packed} packets unless that is
   * 0.
   */
  public static void receive(
      Engine engine, InboundPacket inbound, int offset, int length, int size, int packed) {
    if (packed > 0) {
      receivePacked(engine, inbound, offset, size, packed);
    } else {
      int rest = length % size;
      RoceFraming.handOn(inbound, offset, size, length / size, 0, engine);
      RoceFraming.handOn(inbound, offset + length - rest, rest, rest > 0 ? 1 : 0, 0, engine);
    }
    engine.count(Counter.PACKETS_RECEIVED, packed > 0 ? packed : Math.ceilDiv(length, size));
    engine.count(Counter.BYTES_RECEIVED, packed > 0 ? (long) packed * size : length);
  }

  private static void receivePacked(
      Engine engine, InboundPacket inbound, int offset, int size, int count) {
    ByteBuffer bytes = inbound.buffer().bytes();
    Packet packet = inbound.packet();
    packet.parse(bytes, offset, size);
    int mtu = packet.payloadLength();
    int headers = packet.opcode().headerLength();
    int psn = packet.bth().psn();
    boolean ackRequest = packet.bth().ackRequest();
    // What the engine does not take whole gets its header in the end of the payload before it.
    for (int index = engine.receiveRun(inbound, count, mtu); index < count; index++) {
      engine.endOfTrain();
      int at = offset + index * mtu;
      bytes.put(at, bytes, offset, headers).putInt(at + Long.BYTES, Psn.add(psn, index));
      packet.parse(bytes, at, size);
      if (ackRequest && index == count - 1) {
        packet.bth().requestAck();
      }
      engine.receive(inbound);
    }
  }
}
