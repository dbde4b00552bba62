package io.verbena.qp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.PacketTarget;
import io.verbena.engine.QueuePairFaults;
import io.verbena.fault.FaultRule;
import io.verbena.link.InboundPacket;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Counter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes a queue pair's packets past any injected faults, checks whose they are, and hands them to
 * its transport.
 */
public final class QpReceiver implements PacketTarget {
  final TrafficCounter received = new TrafficCounter();
  private final QpContext qp;

  private volatile @Nullable QueuePairFaults faults;

  /** The fault that a peer on this device has, which this end's packets meet too. */
  private volatile @Nullable FaultRule faultOfPeer;

  QpReceiver(QpContext qp) {
    this.qp = qp;
  }

  public QpContext queuePair() {
    return qp;
  }

  @Override
  public void receive(InboundPacket inbound) {
    QueuePairFaults injected = faults;
    if (injected == null || injected.admits(inbound, faultsOfSender(injected, inbound))) {
      receivePastFaults(inbound);
    }
  }

  private void receivePastFaults(InboundPacket inbound) {
    try {
      checkAndReceive(inbound);
    } catch (RuntimeException | OutOfMemoryError e) {
      if (!qp.contain(e)) {
        throw e;
      }
    }
  }

  @Override
  public int receiveRun(InboundPacket inbound, int count, int stride) {
    QpTransport transport = qp.transport;
    if (faults != null
        || transport == null
        || !qp.heardFromPeer()
        || reasonToDrop(inbound) != null) {
      return 0;
    }
    try {
      int payload = inbound.packet().payloadLength();
      int taken = transport.receiveRun(inbound, count, stride);
      received.add(taken, payload);
      return taken;
    } catch (RuntimeException | OutOfMemoryError e) {
      if (!qp.contain(e)) {
        throw e;
      }
      return 1;
    }
  }

  private void checkAndReceive(InboundPacket inbound) {
    Counter drop = qp.transport == null ? Counter.DROPPED_WRONG_STATE : reasonToDrop(inbound);
    if (drop != null) {
      qp.engine().counters().increment(drop);
      return;
    }
    if (!qp.heardFromPeer() && qp.peer != null) {
      qp.onFirstPacket();
    }
    received.add(1, inbound.packet().payloadLength());
    requireNonNull(qp.transport).receive(inbound);
  }

  private @Nullable Counter reasonToDrop(InboundPacket inbound) {
    QpPeer peer = qp.peer;
    Packet packet = inbound.packet();
    if (packet.opcode().service() != qp.service) {
      return Counter.DROPPED_WRONG_SERVICE;
    }
    if (peer != null && !peer.route().isReturnPathOf(inbound)) {
      return Counter.DROPPED_WRONG_PEER;
    }
    return Pkey.matches(packet.bth().pkey(), qp.pkey()) ? null : Counter.DROPPED_BAD_PKEY;
  }

  @Override
  public boolean notified(InboundPacket inbound) {
    QpTransport transport = qp.transport;
    QpPeer peer = qp.peer;
    return transport != null
        && peer != null
        && peer.route().isReturnPathOf(inbound)
        && transport.notified();
  }

  @Override
  public void endOfRun() {
    QpTransport transport = qp.transport;
    try {
      if (transport != null) {
        transport.endOfRun();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      if (!qp.contain(e)) {
        throw e;
      }
    }
  }

  /**
   * Applies rules to the packets of a program's {@code ordinal} queue pair. Any thread may call it.
   */
  public void injectFaults(List<FaultRule> rules, long ordinal) {
    QueuePairFaults injected = faults;
    if (injected == null && !rules.isEmpty()) {
      injected =
          new QueuePairFaults(
              qp.engine(),
              ordinal,
              late -> {
                receivePastFaults(late);
                endOfRun();
              });
    }
    if (injected != null) {
      injected.setRules(rules);
    }
    faults = rules.isEmpty() ? null : injected;
  }

  public @Nullable QueuePairFaults faults() {
    return faults;
  }

  /** Finds a packet's sender on this device, and tells it of the fault here. */
  private @Nullable QueuePairFaults faultsOfSender(QueuePairFaults own, InboundPacket inbound) {
    QpPeer peer = qp.peer;
    boolean datagram = inbound.packet().opcode().service() == TransportService.UD;
    boolean local =
        datagram
            ? inbound.isFrom(inbound.destination())
            : peer != null && !peer.route().leavesHost();
    if (local
        && qp.engine()
                .target(
                    datagram
                        ? inbound.packet().deth().sourceQp()
                        : qp.attributes().get(Attribute.DEST_QPN))
            instanceof QpReceiver sender) {
      sender.faultOfPeer = own.ruleFor(inbound.source());
      return sender.faults;
    }
    return null;
  }

  /** The injected fault that this connection's packets meet on this device, if any. */
  public @Nullable FaultRule faultOnPath() {
    QueuePairFaults injected = faults;
    FaultRule own = injected == null ? null : injected.ruleFor(qp.peer().route().destination());
    FaultRule rule = own == null ? faultOfPeer : own;
    return rule == null || rule.hasEnded() ? null : rule;
  }
}
