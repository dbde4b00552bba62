package io.verbena.nic.backend;

import static io.verbena.nic.abi.IbvConstants.IBV_QPS_ERR;
import static io.verbena.nic.abi.RdmaLibrary.VERBS;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.verbena.link.UverbsCodes;
import io.verbena.linux.Struct;
import io.verbena.nic.abi.CallResult;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.nic.abi.IbvStructs.QpAttr;
import io.verbena.qp.QpAttributeValues;
import io.verbena.qp.QpStateMachine;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Extension;
import io.verbena.verbs.Gid;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import io.verbena.wait.WaitQueue;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A queue pair. */
final class CardQueuePair extends IbvObject implements QueuePair {
  private static final SendRequest[] NO_LIST = {};

  /** Its protection domain, or for an XRC receiver its XRC domain. */
  final IbvObject domain;

  /** Raised when the queue pair, or its connection, changes state. */
  final WaitQueue changed = new WaitQueue();

  private final QueuePairType type;
  private final int number;
  private final CardMulticastGroups groups = new CardMulticastGroups(this);
  private final CardWorkQueues sides = new CardWorkQueues(this);
  private @Nullable ExtendedSendPoster raw;
  private @Nullable RdmaCmId connection;
  private volatile QueuePairState state = QueuePairState.RESET;
  private volatile QpAttributeValues attributes = QpAttributeValues.NONE;
  private volatile @Nullable String failure;

  /** An XRC receiver, which has no queues. */
  CardQueuePair(CardXrcDomain domain, long pointer) {
    this(domain, pointer, QueuePairType.XRC_RECEIVE, List.of(domain));
  }

  CardQueuePair(
      CardProtectionDomain domain,
      long pointer,
      QueuePairOptions options,
      CardCompletionQueue send,
      CardCompletionQueue receive,
      @Nullable CardSharedReceiveQueue shared,
      @Nullable ExtendedSendPoster raw) {
    this(
        domain,
        pointer,
        options.type(),
        shared == null ? List.of(domain, send, receive) : List.of(domain, send, receive, shared));
    this.raw = raw;
    sides.open(options, send, receive, raw);
    if (shared != null) {
      shared.completeTo(receive);
    }
  }

  private CardQueuePair(IbvObject domain, long pointer, QueuePairType type, List<IbvObject> used) {
    super(domain.device, Kind.QUEUE_PAIR, pointer, used);
    this.domain = domain;
    this.type = type;
    number = IbvStructs.Qp.QP_NUM.getInt(pointer);
  }

  boolean hasSharedReceives() {
    return !sides.hasOwnReceives();
  }

  @Override
  public int number() {
    return number;
  }

  @Override
  public QueuePairType type() {
    return type;
  }

  /** The state when it was last set or asked for. A card goes to ERROR without a word. */
  QueuePairState lastState() {
    return state;
  }

  @Override
  public QueuePairState state() {
    synchronized (device.lock) {
      if (!isClosed() && state != QueuePairState.RESET && state != QueuePairState.ERROR) {
        state = IbvCodes.state(ask(QpAttr.QP_STATE, IBV_QPS_ERR));
      }
      return state;
    }
  }

  private long ask(Struct.Member member, long otherwise) {
    try (Arena arena = Arena.ofConfined()) {
      long answer = QpAttr.STRUCT.allocate(arena);
      long init = IbvStructs.QpInitAttr.STRUCT.allocate(arena);
      CallResult result = VERBS.call("ibv_query_qp", pointer, answer, UverbsCodes.QP_STATE, init);
      return result.error() == 0 ? member.get(answer) : otherwise;
    }
  }

  @Override
  public boolean isDraining() {
    return call(() -> state() == QueuePairState.SQD && ask(QpAttr.SQ_DRAINING, 0) != 0);
  }

  @Override
  public void modify(QueuePairState to, Attribute.Value<?>... values) {
    run(
        () -> {
          QueuePairState from = state();
          try (Arena arena = Arena.ofConfined()) {
            QpAttributeValues after =
                QpStateMachine.check(type, from, to, attributes, List.of(values));
            long changes = QpAttr.STRUCT.allocate(arena);
            int mask = 0;
            for (Attribute.Value<?> value : values) {
              mask |= QpAttrCodec.write(device, value, changes);
            }
            move(to, changes, mask, after);
          } catch (VerbsException e) {
            throw new VerbsException(
                e.reason(),
                "%s cannot move %s -> %s: %s".formatted(this, from, to, e.getMessage()));
          }
        });
  }

  /** Makes a move that the connection manager has filled in. Called under the device's lock. */
  void move(QueuePairState to, long changes, int mask) {
    move(to, changes, mask, attributes.with(QpAttrCodec.read(device, changes, mask)));
  }

  private void move(QueuePairState to, long changes, int mask, QpAttributeValues after) {
    if (to == QueuePairState.RESET) {
      sides.drain();
    }
    QpAttr.QP_STATE.set(changes, UverbsCodes.of(to));
    VERBS.call("ibv_modify_qp", pointer, changes, mask | UverbsCodes.QP_STATE).check("modify it");
    state = to;
    attributes = after;
    if (to == QueuePairState.RESET) {
      disconnect();
      sides.reset();
    }
    if (to == QueuePairState.ERROR) {
      noteFailure(this + " was moved to ERROR.");
    } else {
      failure = null;
    }
    changed.wakeAll();
  }

  /** Moves to ERROR, if the card still can. Called under the device's lock. */
  void fail(String why) {
    if (!isClosed() && state != QueuePairState.RESET) {
      noteFailure(why);
      try (Arena arena = Arena.ofConfined()) {
        long changes = QpAttr.STRUCT.allocate(arena);
        QpAttr.QP_STATE.set(changes, IBV_QPS_ERR);
        VERBS.call("ibv_modify_qp", pointer, changes, UverbsCodes.QP_STATE);
      }
      state = QueuePairState.ERROR;
      changed.wakeAll();
    }
  }

  /** Fails, and flushes the work without waiting for the card. Called under the device's lock. */
  void abandon(String why) {
    fail(why);
    sides.drain();
    sides.end(why);
  }

  /** Only the first reason is kept. */
  void noteFailure(String why) {
    if (failure == null) {
      failure = why;
      changed.wakeAll();
    }
  }

  String firstFailure() {
    return requireNonNullElse(failure, "The card has stopped " + this + " for an error.");
  }

  void onEvent(AsyncEvent.Type event, String text) {
    switch (event) {
      case QP_FATAL, QP_ACCESS_ERROR, QP_REQUEST_ERROR -> noteFailure(text);
      case COMMUNICATION_ESTABLISHED -> {
        synchronized (device.lock) {
          if (connection != null) {
            connection.onPeerHeard();
          }
        }
      }
      default -> {}
    }
    if (!sides.areOfConnection()) {
      device.events.add(event, this, text);
    }
  }

  @Override
  public <T> Optional<T> query(Attribute<T> attribute) {
    return attributes.find(attribute);
  }

  @Override
  public Optional<String> failure() {
    QueuePairState now = state();
    if (now != QueuePairState.ERROR && now != QueuePairState.SQE) {
      return Optional.empty();
    }
    sides.drain();
    return Optional.of(firstFailure());
  }

  /** A card cannot ask its peer, so this is what the card itself has. */
  @Override
  public Optional<Set<Extension>> extensions(Duration timeout) {
    return Optional.of(
        raw != null && raw.hasMaskedAtomics() ? Set.of(Extension.MASKED_ATOMICS) : Set.of());
  }

  @Override
  public void attachMulticast(Gid group) {
    run(() -> groups.attach(group));
  }

  @Override
  public void detachMulticast(Gid group) {
    run(() -> groups.detach(group));
  }

  @Override
  public void postSend(SendRequest request) {
    sides.postSend(requireNonNull(request), NO_LIST, 1);
  }

  @Override
  public void postSend(SendRequest[] requests, int count) {
    sides.postSend(null, requests, VerbsErrors.checkRange("count", count, 0, requests.length));
  }

  @Override
  public void postReceive(ReceiveRequest request) {
    sides.postReceive(request);
    if (failure != null || state == QueuePairState.ERROR) {
      // Not every card flushes a receive that is posted in ERROR.
      synchronized (device.lock) {
        if (state() == QueuePairState.ERROR && !isClosed()) {
          sides.flushReceives(firstFailure());
        }
      }
    }
  }

  VerbsException refused(String what, VerbsException cause) {
    return new VerbsException(
        cause.reason(), this + " cannot take " + what + ": " + cause.getMessage());
  }

  /** Ties the queue pair to a connection. Called under the device's lock. */
  void join(RdmaCmId id) {
    connection = id;
  }

  private void disconnect() {
    if (connection != null) {
      connection.letGo();
      connection = null;
    }
  }

  @Override
  public void close() {
    synchronized (device.lock) {
      if (!isClosed()) {
        sides.drain();
        super.close();
      }
    }
  }

  @Override
  void exclusively(Runnable action) {
    sides.exclusively(action);
  }

  @Override
  void destroy() {
    groups.detachAll();
    VERBS.call("ibv_destroy_qp", pointer).check("destroy " + this);
  }

  /** The threads that wait in a connection have to hear of its end. */
  @Override
  void destroyed() {
    boolean ofConnection = sides.areOfConnection();
    disconnect();
    state = device.isUsable() ? QueuePairState.RESET : QueuePairState.ERROR;
    String why = ofConnection ? requireNonNullElse(failure, this + " was closed.") : null;
    sides.end(why);
    device.queuePairs.forget(this);
    if (raw != null) {
      raw.close();
    }
    if (ofConnection) {
      sides.closeCompletions();
    }
    changed.wakeAll();
  }

  @Override
  public String toString() {
    return "QP 0x%06x".formatted(number);
  }
}
