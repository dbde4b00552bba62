package io.verbena.qp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.link.LocalPort;
import io.verbena.link.Route;
import io.verbena.link.SourcePorts;
import io.verbena.memory.AccessMask;
import io.verbena.memory.MemoryAccessor;
import io.verbena.packet.header.TransportService;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.SendQueue;
import io.verbena.spi.VerbsErrors;
import io.verbena.timer.Timers;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairStatus;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.Tap;
import io.verbena.verbs.VerbsException;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A queue pair as its engine sees it: state and attributes, around a {@link QpTransport}. */
public final class QpContext {
  /** What a queue pair tells its owner, from inside the engine. */
  public interface Owner {
    void event(AsyncEvent.Type type, String explanation);

    /** The queue pair has failed, heard from its peer for the first time, or agreed with it. */
    void changed();

    /** Whether a datagram above the MTU is to be dropped with no error, as the standard has it. */
    boolean allowsDrop(String explanation);

    /** Whether a member of a group is spared what it sends there itself. */
    default boolean blocksOwnMulticast() {
      return false;
    }
  }

  /**
   * What a queue pair is made of.
   *
   * @param xrcTargets finds the shared queues that an XRC receiver may deliver to
   * @param patient whether a SEND that finds no receive waits a moment for one before its RNR NAK,
   *     and the usual timeout and retry count outlast a pause of the peer
   */
  public record Parts(
      QueuePairType type,
      MemoryAccessor accessor,
      SendQueue sends,
      CompletionSink sendCompletions,
      ReceiveTarget receiveTarget,
      IntFunction<@Nullable ReceiveTarget> xrcTargets,
      boolean signalAll,
      boolean patient,
      Function<QpContext, QpTransport> transport) {}

  private final int number;
  private final Engine engine;
  private final LocalPort port;
  private final Parts parts;
  private final Owner owner;
  final TransportService service;
  private final WorkQueues queues;
  private final Timers.Timer overrun;
  private final TrafficCounter sent = new TrafficCounter();
  private final QpReceiver receiver = new QpReceiver(this);

  private volatile QueuePairState state = QueuePairState.RESET;
  private volatile QpAttributeValues attributes = QpAttributeValues.NONE;
  private volatile @Nullable String failure;
  private volatile @Nullable AgreedExtensions agreement;
  private volatile boolean heardFromPeer;
  private volatile boolean draining;

  /** The path MTU that the program asked for, while it may yet be lowered; otherwise 0. */
  private int askedMtu;

  @Nullable QpPeer peer;
  @Nullable QpTransport transport;

  // Attributes that the per-packet path needs.
  private int rights;
  private int pkey;
  private int qkey;
  private boolean atomicSmallWrites;

  public QpContext(int number, Engine engine, LocalPort port, Parts parts, Owner owner) {
    this.number = number;
    this.engine = engine;
    this.port = port;
    this.parts = parts;
    this.owner = owner;
    service =
        switch (parts.type) {
          case RC -> TransportService.RC;
          case UC -> TransportService.UC;
          case UD -> TransportService.UD;
          case XRC_SEND, XRC_RECEIVE -> TransportService.XRC;
        };
    // A timer, so that the queue pair does not fail in the middle of completing something.
    overrun =
        createTimer(() -> fail(AsyncEvent.Type.QP_FATAL, "its completion queue has overrun."));
    queues = new WorkQueues(parts, number, engine, () -> overrun.startIn(0));
  }

  public void modify(QueuePairState to, List<Attribute.Value<?>> changes) {
    QueuePairState from = state;
    try {
      if (draining && to == QueuePairState.SQD) {
        throw VerbsErrors.busy("the send queue is still draining. Wait for SQ_DRAINED.");
      }
      attributes = QpStateMachine.apply(port, parts.type, from, to, attributes, changes);
    } catch (VerbsException e) {
      throw new VerbsException(
          e.reason(), "%s cannot move %s -> %s: %s".formatted(this, from, to, e.getMessage()));
    }
    rights = AccessMask.of(attributes.find(Attribute.ACCESS_FLAGS).orElse(Set.of()));
    pkey = port.pkeys().get(attributes.find(Attribute.PKEY_INDEX).orElse(0));
    qkey = attributes.find(Attribute.QKEY).orElse(0);
    atomicSmallWrites = attributes.find(Attribute.ATOMIC_SMALL_WRITES).orElse(false);
    switch (to) {
      case RESET -> reset();
      case INIT -> enter(to);
      case RTR -> startReceiving();
      case RTS -> startSending(from);
      case SQD -> pause(from);
      case ERROR -> fail("the program moved it to ERROR.");
      case SQE -> throw new AssertionError("no move leads to SQE");
    }
  }

  private void startReceiving() {
    if (service != TransportService.UD) {
      Route route = route();
      peer = peerOver(route);
      boolean open =
          route.leavesHost() && CarriedMtus.needsAgreement(peer.mtu(), route.carriedMtu().bytes());
      askedMtu = open ? peer.mtu() : 0;
    }
    transport = parts.transport.apply(this);
    enter(QueuePairState.RTR);
  }

  private QpPeer peerOver(Route route) {
    int mtu = attributes.get(Attribute.PATH_MTU).bytes();
    return new QpPeer(service, attributes.get(Attribute.DEST_QPN), mtu, route, pkey, sent);
  }

  /**
   * Whether the path MTU may yet be lowered. No request starts until the peer has answered or sent,
   * or has been given up on.
   */
  public boolean mayLowerMtu() {
    return askedMtu != 0;
  }

  /** Takes the path MTU that both ends agree on, unless it is too late. */
  public void agreeOnMtu(CarriedMtus carried) {
    if (!mayLowerMtu() || carried.agree(askedMtu) == peer().mtu()) {
      return;
    }
    attributes =
        attributes.with(List.of(Attribute.PATH_MTU.is(Mtu.ofBytes(carried.agree(askedMtu)))));
    // The transport has done nothing yet, so a new one can take its place.
    requireNonNull(transport).stop();
    peer = peerOver(peer().route());
    transport = parts.transport.apply(this);
    if (state != QueuePairState.RTR) {
      transport.startSending();
    }
  }

  private Route route() {
    int destination = attributes.get(Attribute.DEST_QPN);
    Route route =
        port.route(attributes.get(Attribute.ADDRESS_VECTOR))
            .withOwnSourcePort(SourcePorts.flowLabel(number, destination));
    if (engine.reachesDirectly(destination)) {
      route.takeDirectPath(Engine.ownerOf(destination, engine.directPathLoops()));
    }
    return route;
  }

  private void startSending(QueuePairState from) {
    if (from == QueuePairState.RTR) {
      requireNonNull(transport).startSending();
    }
    if (peer != null) {
      peer.route().rxeFlushIcrc(attributes.find(Attribute.RXE_FLUSH_ICRC).orElse(false));
    }
    enter(QueuePairState.RTS);
    draining = false;
    failure = null;
    if (from == QueuePairState.SQD) {
      sendPosted();
    }
  }

  private void pause(QueuePairState from) {
    if (from == QueuePairState.SQD) {
      if (peer != null) {
        peer.moveTo(route(), pkey);
      }
      requireNonNull(transport).reconfigure();
    } else {
      enter(QueuePairState.SQD);
      draining = true;
      checkDrained();
    }
  }

  /** In SQD, notices when the last request that had started is done. */
  public void checkDrained() {
    if (draining && !requireNonNull(transport).isSending()) {
      draining = false;
      if (attributes.find(Attribute.NOTIFY_DRAINED).orElse(false)) {
        owner.event(
            AsyncEvent.Type.SQ_DRAINED, this + " has finished the sends that it had started.");
      }
    }
  }

  /** Outstanding work vanishes, with no completion. */
  private void reset() {
    leaveFor(QueuePairState.RESET);
    queues.discard();
    engine.dma().regions().unbindAll(parts.accessor);
    failure = null;
    agreement = null;
    heardFromPeer = false;
    peer = null;
    owner.changed();
  }

  private void enter(QueuePairState to) {
    Tap tap = engine.tap();
    if (tap != null && to != state) {
      String detail =
          switch (to) {
            case RTR -> peer == null ? "" : "to %s, path MTU %d".formatted(peer, peer.mtu());
            case ERROR, SQE -> requireNonNull(failure);
            default -> "";
          };
      tap.stateChanged(number, state, to, detail);
    }
    state = to;
  }

  private void leaveFor(QueuePairState to) {
    enter(to);
    draining = false;
    overrun.release();
    askedMtu = 0;
    if (transport != null) {
      transport.stop();
      transport = null;
    }
  }

  /** Makes a timer whose action, if it throws, fails only this queue pair. */
  public Timers.Timer createTimer(Runnable action) {
    return engine.timers().create(guarded(action));
  }

  /** Wraps an action so that, if it throws, it fails only this queue pair. */
  public Runnable guarded(Runnable action) {
    return () -> {
      try {
        action.run();
      } catch (RuntimeException | OutOfMemoryError e) {
        if (!contain(e)) {
          throw e;
        }
      }
    };
  }

  /** Fails the queue pair for an exception in its work. False if the engine is to let that out. */
  public boolean contain(Throwable fault) {
    if (engine.containsFaults()) {
      engine.dma().commit();
      fail(AsyncEvent.Type.QP_FATAL, "its work met an internal error: " + fault + ".");
    }
    return engine.containsFaults();
  }

  /** Null unless the queue pair is reliable, and from RTR until it fails. */
  public @Nullable CongestionStatus congestion() {
    return transport == null ? null : transport.congestion();
  }

  void onFirstPacket() {
    heardFromPeer = true;
    if (mayLowerMtu()) {
      askedMtu = 0;
      sendPosted();
    }
    if (state == QueuePairState.RTR) {
      owner.event(AsyncEvent.Type.COMMUNICATION_ESTABLISHED, this + " heard from " + peer + ".");
    }
    owner.changed();
  }

  /** The doorbell of the send queue. */
  public void sendPosted() {
    String why = failure;
    if (why != null) {
      queues.flushSends(why);
    } else if (transport != null && !mayLowerMtu()) {
      transport.sendPosted();
    }
  }

  /** The doorbell of the receive queue. */
  public void receivePosted() {
    if (transport != null) {
      transport.receivePosted();
    } else if (state == QueuePairState.ERROR) {
      queues.flushReceives(requireNonNull(failure));
    }
  }

  /** It is now known which extensions the peer has. */
  public void agreed(AgreedExtensions result) {
    agreement = result;
    askedMtu = 0;
    if (transport != null) {
      transport.agreed(result);
    }
    sendPosted();
    owner.changed();
  }

  /**
   * The oldest send request has failed, and the rest are flushed. An unreliable queue pair goes on
   * receiving.
   */
  public void failSend(CompletionStatus status, String why) {
    if (service == TransportService.UC || service == TransportService.UD) {
      String reason = this + " is in SQE: " + why;
      failure = reason;
      enter(QueuePairState.SQE);
      draining = false;
      queues.failSend(status, reason);
      queues.flushSends(reason);
    } else {
      queues.failSend(status, enterError(why));
      flush();
    }
  }

  /** A request of the peer has failed. The receive in use says so, or else an event does. */
  public void failRequest(ResponderFault fault, String why) {
    if (queues.hasReceiveInUse()) {
      queues.failReceive(fault.receiveStatus(), enterError(why));
      flush();
    } else {
      fail(fault.event(), why);
    }
  }

  private void fail(AsyncEvent.Type event, String why) {
    owner.event(event, enterError(why));
    flush();
  }

  /** Goes to ERROR, and flushes all work. The first reason stands. */
  public void fail(String why) {
    if (state != QueuePairState.ERROR && state != QueuePairState.RESET) {
      enterError(why);
      flush();
    }
  }

  private String enterError(String why) {
    String reason = this + " is in ERROR: " + why;
    failure = reason;
    leaveFor(QueuePairState.ERROR);
    owner.changed();
    return reason;
  }

  private void flush() {
    queues.flushSends(requireNonNull(failure));
    queues.flushReceives(requireNonNull(failure));
    if (parts.receiveTarget.shared()) {
      owner.event(
          AsyncEvent.Type.LAST_WQE_REACHED,
          this + " will take no more receives from its shared queue.");
    }
  }

  /** As {@link Owner#blocksOwnMulticast}. */
  public boolean blocksOwnMulticast() {
    return owner.blocksOwnMulticast();
  }

  /** As {@link Owner#allowsDrop}. */
  public boolean allowsDrop(String why) {
    return owner.allowsDrop(this + " dropped a message: " + why);
  }

  /** The PSN of the next request's first packet, from RTS until the queue pair fails. */
  public OptionalInt nextSendPsn() {
    return transport == null ? OptionalInt.empty() : transport.nextSendPsn();
  }

  /** The PSN that the peer's next request must have, from RTR until the queue pair fails. */
  public OptionalInt expectedPsn() {
    return transport == null ? OptionalInt.empty() : transport.expectedPsn();
  }

  /** Whether the queue pair's own access flags let the peer do this. */
  public boolean grants(int right) {
    return (rights & right) == right;
  }

  /**
   * On whose behalf the peer's requests touch regions: for XRC, the shared queue that they name.
   */
  public MemoryAccessor responderAccessor() {
    return service == TransportService.XRC ? queues.receiveTarget().accessor() : parts.accessor;
  }

  public QpReceiver receiver() {
    return receiver;
  }

  public TrafficCounter sent() {
    return sent;
  }

  private static String addressOf(Route route) {
    return route.lid() == 0
        ? route.destination().toAddress().getHostAddress()
        : "LID " + route.lid();
  }

  public QueuePairStatus status() {
    CongestionStatus congestion = congestion();
    return new QueuePairStatus(
        number,
        parts.type,
        state,
        peer == null ? "" : addressOf(peer.route()),
        attributes.find(Attribute.DEST_QPN).orElse(0),
        sent.bytes(),
        receiver.received.bytes(),
        sent.packets(),
        receiver.received.packets(),
        transport == null ? 0 : transport.retransmittedPackets(),
        congestion == null ? 0 : congestion.roundTrip().toNanos(),
        congestion == null ? "" : congestion.algorithm(),
        congestion == null ? "" : congestion.reason(),
        congestion != null && congestion.selectiveRepeat(),
        failure == null ? "" : failure);
  }

  public MemoryAccessor accessor() {
    return parts.accessor;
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

  public WorkQueues queues() {
    return queues;
  }

  public QpPeer peer() {
    return requireNonNull(peer);
  }

  public int pkey() {
    return pkey;
  }

  public int qkey() {
    return qkey;
  }

  public boolean atomicSmallWrites() {
    return atomicSmallWrites;
  }

  public QueuePairState state() {
    return state;
  }

  public boolean isDraining() {
    return draining;
  }

  public QpAttributeValues attributes() {
    return attributes;
  }

  public @Nullable String failure() {
    return failure;
  }

  /** Null until the peer has answered, or has been given up on. */
  public @Nullable AgreedExtensions agreement() {
    return agreement;
  }

  public boolean heardFromPeer() {
    return heardFromPeer;
  }

  @Override
  public String toString() {
    return "QP 0x%06x".formatted(number);
  }
}
