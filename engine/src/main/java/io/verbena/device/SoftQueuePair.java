package io.verbena.device;

import io.verbena.cm.CmId;
import io.verbena.cm.CmQueuePair;
import io.verbena.link.IbPort;
import io.verbena.link.Route;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.QpContext;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.ReceiveQueue;
import io.verbena.spi.VerbsErrors;
import io.verbena.ud.MulticastGroups;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.Extension;
import io.verbena.verbs.Gid;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairStatus;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair, around its {@link QpContext}. Posting locks only the queue pair's own engine; every
 * other verb locks the first engine and then that one.
 */
public final class SoftQueuePair
    implements QueuePair, QpContext.Owner, CmQueuePair, SameDeviceCheck.Owned {
  /** Raised when the queue pair, or its connection, changes state. */
  final WaitQueue changed = new WaitQueue();

  private final SoftDevice device;
  private final DrivenEngine loop;
  private final QpContext context;
  private final SoftProtectionDomain domain;
  private final @Nullable ReceiveQueue receives;
  private final List<ReferenceCount> used;
  private @Nullable CmId connection;

  /** Cancels the question for the peer's extensions, while it is open. */
  private @Nullable Runnable negotiation;

  /** Stops the news of the path MTU that the peer's route carries. */
  private @Nullable Runnable mtuWatch;

  private final QpContext.@Nullable Owner listener;
  private volatile boolean closed;

  /** Called inside the first engine. Events go to the device, unless there is a listener. */
  SoftQueuePair(
      SoftProtectionDomain domain,
      QpContext.Parts parts,
      @Nullable ReceiveQueue receives,
      List<ReferenceCount> used,
      QpContext.@Nullable Owner listener) {
    this.device = domain.device();
    used.forEach(ReferenceCount::checkOpen);
    int index = domain.loopFor(parts.type());
    device.quota(Limit.QUEUE_PAIRS).take();
    this.domain = domain;
    this.receives = receives;
    this.listener = listener;
    this.used = used;
    this.loop = device.loops.all().get(index);
    try {
      this.context =
          device.numbers.add(
              index, number -> new QpContext(number, loop.engine(), device.port(), parts, this));
    } catch (RuntimeException e) {
      device.quota(Limit.QUEUE_PAIRS).giveBack();
      throw e;
    }
    used.forEach(count -> count.add(1));
    for (CompletionSink sink :
        List.of(parts.sendCompletions(), parts.receiveTarget().completions())) {
      if (sink instanceof HeapCompletionQueue completions) {
        completions.filledBy(loop.driver());
      }
    }
    device.queuePairs.add(this);
  }

  @Override
  public SoftDevice device() {
    return device;
  }

  @Override
  public int number() {
    return context.number();
  }

  @Override
  public QueuePairType type() {
    return context.parts().type();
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
          move(to, List.of(attributes));
        });
  }

  @Override
  public void move(QueuePairState to, List<Attribute.Value<?>> attributes) {
    QueuePairState from = state();
    device.loops.within(loop, () -> context.modify(to, attributes));
    if (to == QueuePairState.RESET) {
      cancelNegotiation();
      disconnect();
    } else if (to == QueuePairState.RTR && type() != QueuePairType.UD) {
      device.extensions.probeTrains(managementRoute(), context.pkey());
      if (context.mayLowerMtu()) {
        mtuWatch =
            device.extensions.watchMtu(
                context.peer().route(),
                carried -> device.loops.within(loop, () -> context.agreeOnMtu(carried)));
      }
    } else if (from == QueuePairState.RTR
        && to == QueuePairState.RTS
        && (negotiatesExtensions() || mtuWatch != null)) {

      negotiation =
          device.extensions.ask(
              managementRoute(),
              context.pkey(),
              context.attributes().get(Attribute.DEST_QPN),
              this::onAgreement);
    }
  }

  /** MADs leave from the first engine and the device's port, so they have a route of their own. */
  private Route managementRoute() {
    return device.port().route(context.peer().route().toPath());
  }

  /** Adds the queue pair's status to a list. Called inside the first engine. */
  void reportIn(List<QueuePairStatus> all) {
    device.loops.within(loop, () -> all.add(context.status()));
  }

  private boolean negotiatesExtensions() {
    return type() == QueuePairType.RC || type() == QueuePairType.XRC_SEND;
  }

  private void onAgreement(AgreedExtensions agreement) {
    negotiation = null;
    cancelNegotiation();
    device.loops.within(loop, () -> context.agreed(agreement));
  }

  private void cancelNegotiation() {
    if (mtuWatch != null) {
      mtuWatch.run();
      mtuWatch = null;
    }
    if (negotiation != null) {
      negotiation.run();
      negotiation = null;
    }
  }

  @Override
  public Optional<Set<Extension>> extensions(Duration timeout) throws InterruptedException {
    if (!negotiatesExtensions()) {
      return Optional.of(Set.of());
    }
    device.driver.await(
        changed,
        () ->
            context.agreement() != null
                || state() == QueuePairState.ERROR
                || closed
                || !device.isUsable(),
        ThreadScheduler.nanos(timeout));
    return Optional.ofNullable(context.agreement()).map(AgreedExtensions::extensions);
  }

  @Override
  public Optional<CongestionStatus> congestion() {
    loop.driver().lock();
    try {
      return Optional.ofNullable(context.congestion());
    } finally {
      loop.driver().flushAndUnlock();
    }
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
  public boolean isDraining() {
    return context.isDraining();
  }

  @Override
  public void postSend(SendRequest request) {
    loop.driver().lock();
    try {
      checkOpen();
      WorkRequestPoster.stage(domain, context, 0, request);
      WorkRequestPoster.publish(context, 1);
      context.sendPosted();
    } finally {
      loop.driver().flushAndUnlock();
    }
  }

  @Override
  public void postSend(SendRequest[] requests, int count) {
    VerbsErrors.checkRange("count", count, 0, requests.length);
    loop.driver().lock();
    try {
      checkOpen();
      for (int index = 0; index < count; index++) {
        WorkRequestPoster.stage(domain, context, index, requests[index]);
      }
      WorkRequestPoster.publish(context, count);
      context.sendPosted();
    } finally {
      loop.driver().flushAndUnlock();
    }
  }

  @Override
  public void postReceive(ReceiveRequest request) {
    loop.driver().lock();
    try {
      checkOpen();
      WorkRequestPoster.post(context, receives, request);
      context.receivePosted();
    } finally {
      loop.driver().flushAndUnlock();
    }
  }

  @Override
  public void attachMulticast(Gid group) {
    attachMulticast(group, OptionalInt.empty());
  }

  /** Attaches on the interface of a GID, or else on the one that suits the group best. */
  public void attachMulticast(Gid group, OptionalInt source) {
    if (type() != QueuePairType.UD || !group.isMulticast()) {
      throw VerbsErrors.invalid(
          "%s, which is %s, cannot attach to %s. Use a UD queue pair and a multicast address."
              .formatted(context, type(), group.toAddress().getHostAddress()));
    }
    device.run(
        () -> {
          checkOpen();
          int gidIndex =
              device.port() instanceof IbPort
                  ? 0
                  : source.orElseGet(() -> device.port().route(AddressVector.to(group)).gidIndex());
          device.groups.attach(
              new MulticastGroups.Group(group, gidIndex),
              context,
              action -> device.loops.within(loop, action),
              () -> device.driver.join(group, gidIndex));
        });
  }

  @Override
  public void detachMulticast(Gid group) {
    device.run(
        () ->
            detach(
                device.groups.groupsOf(context).stream()
                    .filter(joined -> joined.address().equals(group))
                    .findFirst()
                    .orElse(new MulticastGroups.Group(group, 0))));
  }

  private void detach(MulticastGroups.Group group) {
    device.groups.detach(
        group, context, () -> device.driver.leave(group.address(), group.gidIndex()));
  }

  @Override
  public void event(AsyncEvent.Type type, String explanation) {
    if (listener == null) {
      device.events.add(type, this, explanation);
    } else {
      listener.event(type, explanation);
    }
  }

  @Override
  public void changed() {
    changed.wakeAll();
    if (listener != null) {
      listener.changed();
    }
  }

  @Override
  public boolean allowsDrop(String explanation) {
    return listener != null && listener.allowsDrop(explanation);
  }

  @Override
  public boolean blocksOwnMulticast() {
    return listener != null && listener.blocksOwnMulticast();
  }

  /** The doorbells, for a front that fills the work queues by itself. Used inside the engine. */
  public QpContext context() {
    return context;
  }

  boolean heardFromPeer() {
    return context.heardFromPeer();
  }

  @Override
  public boolean hasSharedReceives() {
    return context.parts().receiveTarget().shared();
  }

  /** Ties the queue pair to a connection, which is made only if the queue pair is free. */
  CmId join(Supplier<CmId> start) {
    checkOpen();

    if (connection != null && !connection.hasEnded()) {
      throw VerbsErrors.busy(context + " is connected to " + connection + ". Disconnect it first.");
    }
    connection = start.get();
    return connection;
  }

  @Override
  public void fail(String why) {
    cancelNegotiation();
    device.loops.within(
        loop,
        () -> {
          // A DREQ is handled in the first loop, and must not overtake what came before it.
          loop.driver().catchUp();
          context.fail(why);
        });
    changed.wakeAll();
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
      throw VerbsErrors.closed(context + " is closed.");
    }
  }

  @Override
  public void close() {
    device.runLocked(
        () -> {
          if (!closed) {
            device.loops.within(loop, () -> closed = true);
            move(QueuePairState.RESET, List.of());
            device.groups.groupsOf(context).forEach(this::detach);
            device.numbers.retire(number());
            device.queuePairs.remove(this);
            device.quota(Limit.QUEUE_PAIRS).giveBack();
            used.forEach(references -> references.add(-1));
          }
        });
  }

  @Override
  public String toString() {
    return context.toString();
  }
}
