package io.verbena.engine;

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

/**
 * Carries a device's traffic to its own queue pairs, from memory to memory. There is no socket and
 * no CRC, and a message's MIDDLE packets are never built. Its headers meet the same responder as
 * those from a wire do, so that checks, errors and counters cannot differ. A tap brings whole
 * packets back.
 */
public final class DirectPath {
  private final Engine engine;
  private final OutboundBatch out;
  private final InboundPacket inbound;
  private final Map<Gid, RoceFraming> framings = new HashMap<>();
  private boolean delivering;

  /** Offers the path to an engine, which has to be its device's only one. */
  public DirectPath(Engine engine, OutboundBatch out) {
    this.engine = engine;
    this.out = out;
    inbound = new InboundPacket(out.buffer());
    engine.offerDirectPath();
  }

  /** Whether a delivery is under way. What it causes must leave the batch alone. */
  public boolean isDelivering() {
    return delivering;
  }

  /** Delivers the trains from {@code first} to before {@code end}. The engine must not be busy. */
  public void deliver(int first, int end) {
    delivering = true;
    try {
      deliverTrains(first, end);
    } finally {
      delivering = false;
    }
  }

  private void deliverTrains(int first, int end) {
    for (int train = first; train < end; train++) {
      Route route = out.route(train);
      inbound.origin(
          route.directGidIndex(), route.source().high(), route.source().low(), route.udpPort());
      inbound.destination(route.destination());
      inbound.ipFields(route.trafficClass(), route.hopLimit());
      engine.count(Counter.PACKETS_SENT, out.packets(train));
      engine.count(Counter.BYTES_SENT, out.length(train));
      if (out.packsRuns()) {
        deliverUnsealed(train);
      } else {
        deliverSealed(train, route);
      }
    }
    engine.endOfTrain();
  }

  private void deliverSealed(int train, Route route) {
    framingOf(route.source(), route.udpPort()).seal(out, train, route.udpPort());
    engine.sent(out, train, train + 1, route.udpPort());
    framingOf(route.destination(), route.udpPort())
        .split(inbound, out.offset(train), out.length(train), out.packetLength(train), engine);
  }

  private RoceFraming framingOf(Gid address, int udpPort) {
    return framings.computeIfAbsent(address, _ -> new RoceFraming(address, udpPort, null));
  }

  private void deliverUnsealed(int train) {
    int offset = out.offset(train);
    int length = out.length(train);
    int size = out.packetLength(train);
    if (out.isPacked(train)) {
      deliverPacked(offset, size, out.packets(train));
    } else {
      int rest = length % size;
      RoceFraming.handOn(inbound, offset, size, length / size, 0, engine);
      RoceFraming.handOn(inbound, offset + length - rest, rest, rest > 0 ? 1 : 0, 0, engine);
    }
    engine.count(Counter.PACKETS_RECEIVED, out.packets(train));
    engine.count(Counter.BYTES_RECEIVED, length);
  }

  private void deliverPacked(int offset, int size, int count) {
    ByteBuffer bytes = out.buffer().bytes();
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
