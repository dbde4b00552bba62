package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.engine.Refusal;
import io.verbena.qp.QpContext;
import io.verbena.queue.ReceiveRing;
import io.verbena.queue.SendRing;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.VerbsException;
import io.verbena.wait.Signal;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A queue pair: the handle that posts to its rings and rings its doorbells. */
final class SoftQueuePair implements QueuePair, QpContext.Owner {
  final QpContext context;

  /** Raised when the queue pair, or its connection, changes state. */
  final Signal changed = new Signal();

  private final SoftDevice device;
  private final SendRing sends;
  private final ReceiveRing receives;
  private final Runnable onClose;
  private @Nullable CmId connection;
  private boolean closed;

  /** Called inside the engine. */
  SoftQueuePair(
      SoftDevice device,
      SendRing sends,
      ReceiveRing receives,
      QpContext.Parts parts,
      Runnable onClose) {
    this.device = device;
    this.sends = sends;
    this.receives = receives;
    this.onClose = onClose;
    this.context =
        device.numbers.add(
            number -> new QpContext(number, device.engine, device.port(), parts, this));
    device.queuePairs.add(this);
  }

  @Override
  public int number() {
    return context.number();
  }

  @Override
  public QueuePairState state() {
    return context.state();
  }

  @Override
  public void modify(QueuePairState to, Attribute.Value<?>... attributes) {
    device.run(
        () -> {
          checkOpen();
          context.modify(to, List.of(attributes));
          if (to == QueuePairState.RESET) {
            disconnect();
          }
        });
  }

  @Override
  public <T> Optional<T> query(Attribute<T> attribute) {
    return context.attributes().find(attribute);
  }

  @Override
  public Optional<String> failure() {
    return Optional.ofNullable(context.failure());
  }

  @Override
  public void postSend(SendRequest request) {
    device.driver.enter();
    try {
      checkCanSend();
      stage(0, request);
      sends.publish(1);
      context.sendPosted();
    } finally {
      device.driver.exit();
    }
  }

  @Override
  public void postSend(SendRequest[] requests, int count) {
    Refusal.checkRange("count", count, 0, requests.length);
    device.driver.enter();
    try {
      checkCanSend();
      for (int index = 0; index < count; index++) {
        stage(index, requests[index]);
      }
      sends.publish(count);
      context.sendPosted();
    } finally {
      device.driver.exit();
    }
  }

  private void checkCanSend() {
    checkOpen();
    QueuePairState state = context.state();
    if (state != QueuePairState.RTS && state != QueuePairState.ERROR) {
      throw Refusal.invalid(
          "%s cannot take a send request in %s. Connect it, or move it to RTS, first."
              .formatted(context, state));
    }
  }

  private void stage(int index, SendRequest request) {
    try {
      sends.stage(index, request);
    } catch (VerbsException e) {
      throw refused("send request " + request.id(), e);
    }
  }

  @Override
  public void postReceive(ReceiveRequest request) {
    device.driver.enter();
    try {
      checkOpen();
      if (context.state() == QueuePairState.RESET) {
        throw Refusal.invalid(context + " cannot take a receive in RESET. Move it to INIT first.");
      }
      try {
        receives.post(request);
      } catch (VerbsException e) {
        throw refused("receive " + request.id(), e);
      }
      context.receivePosted();
    } finally {
      device.driver.exit();
    }
  }

  private VerbsException refused(String what, VerbsException cause) {
    return new VerbsException(
        cause.reason(), context + " cannot take " + what + ": " + cause.getMessage());
  }

  @Override
  public void event(AsyncEvent.Type type, String explanation) {
    device.events.add(type, this, explanation);
  }

  @Override
  public void changed() {
    if (connection != null && context.heardFromPeer()) {
      connection.onPeerHeard();
    }
    changed.raise();
  }

  boolean belongsTo(SoftDevice owner) {
    return device.equals(owner);
  }

  /** Ties the queue pair to a connection, which is made only if the queue pair is free. */
  CmId join(Supplier<CmId> start) {
    checkOpen();
    if (connection != null && !connection.hasEnded()) {
      throw Refusal.busy(context + " is connected to " + connection + ". Disconnect it first.");
    }
    connection = start.get();
    return connection;
  }

  void fail(String why) {
    if (context.state() != QueuePairState.RESET) {
      context.fail(why);
    }
  }

  private void disconnect() {
    CmId ended = connection;
    connection = null;
    if (ended != null) {
      ended.disconnect();
    }
  }

  private void checkOpen() {
    device.checkUsable();
    if (closed) {
      throw Refusal.closed(context + " is closed.");
    }
  }

  @Override
  public void close() {
    device.always(
        () -> {
          if (!closed) {
            closed = true;
            context.modify(QueuePairState.RESET, List.of());
            disconnect();
            device.numbers.retire(number());
            device.queuePairs.remove(this);
            device.queuePairQuota.giveBack();
            onClose.run();
          }
        });
  }

  @Override
  public String toString() {
    return context.toString();
  }
}
