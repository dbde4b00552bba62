package io.verbena.fabric.node;

import io.verbena.device.SoftDevice;
import io.verbena.engine.Engine;
import io.verbena.fabric.cable.LinkPacket;
import io.verbena.fabric.cable.NodeScheduler;
import io.verbena.link.IbFraming;
import io.verbena.link.IbPort;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.mad.MadAddress;
import io.verbena.mad.PerformanceAgent;
import io.verbena.mad.PortCounter;
import io.verbena.packet.header.CableHeader;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.SmpFields;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Port;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where packets begin and end: an adapter's port, or a switch's port 0. It joins a device to its
 * node.
 */
final class EndPort extends NodeScheduler.Task {
  /**
   * For packets that hold no credit: SMPs, copies of a group's, and those that a port sends itself.
   */
  private static final int MAX_QUEUED = 1 << 14;

  private final FabricNode node;
  private final NodeContext context;
  private final NodePort port;
  private final BooleanSupplier linkHasRoom;
  private final ArrayDeque<LinkPacket> receiveQueue = new ArrayDeque<>(0);
  final NodeDriver driver;
  private final EndPortAttributes attributes;
  private final SmpRouter smi;
  private final SoftDevice device;
  private final Engine engine;

  EndPort(FabricNode node, NodePort port, BooleanSupplier linkHasRoom) {
    this.node = node;
    this.port = port;
    this.linkHasRoom = linkHasRoom;
    context = node.context;
    driver = new NodeDriver(context);
    attributes =
        new EndPortAttributes(
            node, port, counter -> driver.engine().counters().get(counter), this::sendSmp);
    device =
        new SoftDevice(attributes.view(), List.of(driver), context.random(), context.options());

    engine = driver.engine();
    smi = new SmpRouter(node, this);
    engine.onSchedule(() -> context.scheduler().wake(this));
    device.mads().sendSmpsThrough(this::sendSmp);
    PerformanceAgent.register(device.mads(), node.identity.ports(), port.number, node::counter);
  }

  EndPortAttributes attributes() {
    return attributes;
  }

  SoftDevice device() {
    return device;
  }

  void count(Counter counter) {
    engine.count(counter, 1);
  }

  void sendSmp(MadAddress to, Mad smp) {
    smi.send(to, smp);
    context.scheduler().wake(this);
  }

  void receive(LinkPacket packet) {
    if (receiveQueue.size() < MAX_QUEUED) {
      receiveQueue.addLast(packet);
      context.scheduler().wake(this);
    } else {
      port.link.drop(
          packet,
          packet.isSmp() ? PortCounter.VL15_DROPPED : PortCounter.EXCESSIVE_BUFFER_OVERRUNS);
    }
  }

  /** The link may have room again. */
  void resume() {
    if (engine.wantsToTransmit() && linkHasRoom.getAsBoolean()) {
      context.scheduler().wake(this);
    }
  }

  @Override
  protected void runTurn() {
    if (!receiveQueue.isEmpty()) {
      deliverQueued();
    }
    smi.sendPending();
    if (engine.wantsToTransmit() && linkHasRoom.getAsBoolean()) {
      transmit(context.out());
      resume();
    }
  }

  /** The engine may put copies off until the end of a train, so the packets are kept until then. */
  @SuppressWarnings("ReferenceEquality")
  private void deliverQueued() {
    engine.ackDelayNanos(context.ackDelay().getAsLong());
    int count = receiveQueue.size();
    InboundPacket last = receiveQueue.getFirst().inbound();
    for (int index = 0; index < count; index++) {
      LinkPacket packet = receiveQueue.removeFirst();
      if (packet.inbound() != last) {
        engine.endOfTrain();
        last = packet.inbound();
      }
      deliver(packet);
      context.delivered().add(packet);
    }
    engine.endOfTrain();
    while (!context.delivered().isEmpty()) {
      context.delivered().removeLast().release();
    }
  }

  private void deliver(LinkPacket packet) {
    InboundPacket inbound = packet.inbound();
    Counter drop =
        !packet.icrcHolds(context.scheduler().crcs())
            ? Counter.DROPPED_BAD_ICRC
            : context
                .framing()
                .open(
                    inbound,
                    packet.offset(),
                    packet.length,
                    packet.marks & CableHeader.ECN,
                    attributes.view().setup());
    engine.count(Counter.PACKETS_RECEIVED, 1);
    if (drop == null) {
      engine.count(Counter.BYTES_RECEIVED, inbound.packet().length());
      drop = dropReason(packet, inbound);
    }
    if (drop != null) {
      int bth = packet.bthAt();
      engine.drop(drop, inbound, packet.offset() + bth, packet.length - bth);
    } else if (packet.isSmp()) {
      smi.receive(inbound, packet.entryPort);
    } else {
      inbound.telemetry().copyOf(packet.telemetry());
      engine.receive(inbound);
    }
  }

  private @Nullable Counter dropReason(LinkPacket packet, InboundPacket inbound) {
    int from = inbound.sourceLid();
    if (from == 0
        || (from > SmpFields.MAX_UNICAST_LID
            && !(from == SmpFields.PERMISSIVE_LID && packet.isSmp()))) {
      return Counter.DROPPED_WRONG_PEER;
    }
    if (packet.isSmp() || port.pkeys.mayReceive(packet.pkey())) {
      return null;
    }
    attributes.traps().badPartitionKey(inbound);
    return Counter.DROPPED_BAD_PKEY;
  }

  private void transmit(OutboundBatch out) {
    engine.transmit(out);
    for (int train = 0; train < out.endTrain(); train++) {
      int end = out.offset(train) + out.length(train);
      for (int at = out.offset(train); at < end; at += out.packetLength(train)) {
        send(out, out.route(train), at, Math.min(out.packetLength(train), end - at));
      }
      engine.count(Counter.PACKETS_SENT, out.packets(train));
      engine.count(Counter.BYTES_SENT, out.length(train));
    }
    out.taken(out.endTrain());
  }

  private void send(OutboundBatch out, Route route, int offset, int length) {
    LinkPacket packet = context.scheduler().pool().take();
    packet.fill(IbFraming.headerLength(route), out.segment(), offset, length);
    packet.length =
        context
            .framing()
            .frame(packet.bytes(), packet.offset(), length, route, sourceLid(route.pathBits()));
    packet.marks =
        (route.trafficClass() & CableHeader.ECN)
            | (route.wantsTelemetry() ? CableHeader.WANTS_TELEMETRY : 0);
    if (packet.isSmp()) {
      route.sendFailed("only QP0 may send to QP0");
      port.link.drop(packet, PortCounter.XMIT_DISCARDS);
    } else if (port.link.state() != Port.State.ACTIVE && port.number != 0) {
      route.sendFailed("its port was not active");
      port.link.drop(packet, PortCounter.XMIT_DISCARDS);
    } else if (!port.pkeys.maySend(packet.pkey())) {
      port.link.drop(packet, PortCounter.XMIT_CONSTRAINT_ERRORS);
      route.sendFailed("its port is not in the queue pair's partition");
    } else {
      route(packet);
    }
  }

  int sourceLid(int pathBits) {
    IbPort.Setup setup = attributes.view().setup();
    return setup.lid() | (pathBits & ((1 << setup.lmc()) - 1));
  }

  /** Sends a packet by its LID, which may be this port's own. */
  void route(LinkPacket packet) {
    context.scheduler().entering(packet);
    packet.entryPort = port.number;
    if (attributes.hasLid(packet.lrh().destinationLid())) {
      receive(packet);
    } else {
      node.inject(packet);
    }
  }
}
