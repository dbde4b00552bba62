package io.verbena.qp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.engine.PacketTarget;
import io.verbena.engine.Refusal;
import io.verbena.engine.Timers;
import io.verbena.link.Arrival;
import io.verbena.link.LocalPort;
import io.verbena.memory.Rights;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Service;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.Cqe;
import io.verbena.queue.ReceiveQueue;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.queue.Wqe;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A queue pair as its engine sees it: state, attributes and queues, around a {@link Transport}. */
public final class QpContext implements PacketTarget {
  /** What a queue pair tells its owner, from inside the engine. */
  public interface Owner {
    void event(AsyncEvent.Type type, String explanation);

    /** The queue pair has failed, or has heard from its peer for the first time. */
    void changed();
  }

  /**
   * What a queue pair is made of.
   *
   * @param patient whether a SEND that finds no receive waits a moment for one before its RNR NAK
   */
  public record Parts(
      Object domain,
      SendQueue sends,
      ReceiveQueue receives,
      CompletionSink sendCompletions,
      CompletionSink receiveCompletions,
      boolean signalAll,
      boolean patient,
      Function<QpContext, Transport> transport) {}

  private final int number;
  private final Engine engine;
  private final LocalPort port;
  private final Parts parts;
  private final Owner owner;
  private final Timers.Timer overrun;
  private final Cqe cqe = new Cqe();
  private final Wqe receive = new Wqe();

  private volatile QueuePairState state = QueuePairState.RESET;
  private volatile Attributes attributes = Attributes.NONE;
  private volatile @Nullable String failure;
  private volatile boolean heardFromPeer;
  private @Nullable Peer peer;
  private @Nullable Transport transport;
  private int rights;
  private boolean receiveInUse;

  public QpContext(int number, Engine engine, LocalPort port, Parts parts, Owner owner) {
    this.number = number;
    this.engine = engine;
    this.port = port;
    this.parts = parts;
    this.owner = owner;
    // A timer, so that the queue pair does not fail in the middle of completing something.
    this.overrun =
        engine
            .timers()
            .create(() -> fail(AsyncEvent.Type.QP_FATAL, "its completion queue has overrun."));
  }

  public void modify(QueuePairState to, List<Attribute.Value<?>> changes) {
    try {
      attributes = Transitions.apply(port, state, to, attributes, changes);
    } catch (VerbsException e) {
      throw Refusal.invalid(
          "%s cannot move %s -> %s: %s".formatted(this, state, to, e.getMessage()));
    }
    rights = Rights.of(attributes.find(Attribute.ACCESS_FLAGS).orElse(Set.of()));
    switch (to) {
      case RESET -> reset();
      case INIT -> state = to;
      case RTR -> startReceiving();
      case RTS -> {
        if (state == QueuePairState.RTR) {
          requireNonNull(transport).startSending();
        }
        state = to;
      }
      case ERROR -> fail("the program moved it to ERROR.");
    }
  }

  private void startReceiving() {
    peer =
        new Peer(
            port.route(attributes.get(Attribute.ADDRESS_VECTOR)),
            Service.RC,
            attributes.get(Attribute.DEST_QPN),
            Bth.DEFAULT_PKEY,
            attributes.get(Attribute.PATH_MTU).bytes());
    transport = parts.transport.apply(this);
    state = QueuePairState.RTR;
  }

  /** Outstanding work vanishes, with no completion. */
  private void reset() {
    leaveFor(QueuePairState.RESET);
    while (parts.sends.peek(0) != null) {
      parts.sends.retire();
    }
    while (takeReceive() != null) {
      receiveInUse = false;
    }
    failure = null;
    heardFromPeer = false;
    peer = null;
    owner.changed();
  }

  private void leaveFor(QueuePairState to) {
    state = to;
    overrun.release();
    if (transport != null) {
      transport.stop();
      transport = null;
    }
  }

  @Override
  public void receive(Arrival arrival) {
    Packet packet = arrival.packet();
    if (transport == null || peer == null) {
      engine.counters().increment(Counter.DROPPED_WRONG_STATE);
    } else if (packet.opcode().service() != peer.service()) {
      engine.counters().increment(Counter.DROPPED_WRONG_SERVICE);
    } else if (!peer.route().isReturnPathOf(arrival)) {
      engine.counters().increment(Counter.DROPPED_WRONG_PEER);
    } else if (!Pkey.matches(packet.bth().pkey(), peer.pkey())) {
      engine.counters().increment(Counter.DROPPED_BAD_PKEY);
    } else {
      if (!heardFromPeer) {
        onFirstPacket();
      }
      transport.receive(arrival);
    }
  }

  private void onFirstPacket() {
    heardFromPeer = true;
    if (state == QueuePairState.RTR) {
      owner.event(AsyncEvent.Type.COMMUNICATION_ESTABLISHED, this + " heard from " + peer + ".");
    }
    owner.changed();
  }

  @Override
  public void endOfRun() {
    if (transport != null) {
      transport.endOfRun();
    }
  }

  /** The doorbell of the send queue. */
  public void sendPosted() {
    if (transport != null) {
      transport.sendPosted();
    } else if (state == QueuePairState.ERROR) {
      flush();
    }
  }

  /** The doorbell of the receive queue. */
  public void receivePosted() {
    if (transport != null) {
      transport.receivePosted();
    } else if (state == QueuePairState.ERROR) {
      flush();
    }
  }

  /** The oldest send request has succeeded. */
  public void completeSend(SendWqe wqe) {
    if (wqe.signalled || parts.signalAll) {
      push(parts.sendCompletions, cqe.set(wqe.id(), wqe.completionKind(), wqe.length(), number));
    }
    parts.sends.retire();
  }

  /** The receive of the message in progress, or else the next; null if none is posted. */
  public @Nullable Wqe takeReceive() {
    receiveInUse = receiveInUse || parts.receives.take(receive);
    return receiveInUse ? receive : null;
  }

  /** The receive in use has its whole message, which ended with {@code last}. */
  public void completeReceive(WorkCompletion.Kind kind, long length, Packet last) {
    receiveInUse = false;
    push(parts.receiveCompletions, cqe.set(receive.id(), kind, length, number).withEndOf(last));
  }

  /** The oldest send request has failed, signalled or not. The rest are flushed. */
  public void failSend(CompletionStatus status, String why) {
    enterError(why);
    endSend(status);
    flush();
  }

  /** A request of the peer has failed. The receive in use says so, or else an event does. */
  public void failRequest(Fault fault, String why) {
    if (receiveInUse) {
      enterError(why);
      endReceive(fault.receiveStatus());
      flush();
    } else {
      fail(fault.event(), why);
    }
  }

  private void fail(AsyncEvent.Type event, String why) {
    fail(why);
    owner.event(event, requireNonNull(failure));
  }

  /** Goes to ERROR, and flushes all work. The first reason stands. */
  public void fail(String why) {
    if (state != QueuePairState.ERROR) {
      enterError(why);
      flush();
    }
  }

  private void enterError(String why) {
    failure = this + " is in ERROR: " + why;
    leaveFor(QueuePairState.ERROR);
    owner.changed();
  }

  private void flush() {
    while (parts.sends.peek(0) != null) {
      endSend(CompletionStatus.FLUSHED);
    }
    while (takeReceive() != null) {
      endReceive(CompletionStatus.FLUSHED);
    }
  }

  private void endSend(CompletionStatus status) {
    SendWqe wqe = requireNonNull(parts.sends.peek(0));
    cqe.set(wqe.id(), wqe.completionKind(), 0, number);
    parts.sends.retire();
    parts.sendCompletions.push(cqe.withStatus(status, requireNonNull(failure)));
  }

  private void endReceive(CompletionStatus status) {
    receiveInUse = false;
    cqe.set(receive.id(), WorkCompletion.Kind.RECEIVE, 0, number);
    parts.receiveCompletions.push(cqe.withStatus(status, requireNonNull(failure)));
  }

  private void push(CompletionSink sink, Cqe completion) {
    if (!sink.push(completion)) {
      overrun.startIn(0);
    }
  }

  /** Whether the queue pair's own access flags let the peer do this. */
  public boolean grants(int right) {
    return (rights & right) != 0;
  }

  public int number() {
    return number;
  }

  public Engine engine() {
    return engine;
  }

  public LocalPort port() {
    return port;
  }

  public Parts parts() {
    return parts;
  }

  public Object domain() {
    return parts.domain;
  }

  public Peer peer() {
    return requireNonNull(peer);
  }

  public QueuePairState state() {
    return state;
  }

  public Attributes attributes() {
    return attributes;
  }

  public @Nullable String failure() {
    return failure;
  }

  public boolean heardFromPeer() {
    return heardFromPeer;
  }

  @Override
  public String toString() {
    return "QP 0x%06x".formatted(number);
  }
}
