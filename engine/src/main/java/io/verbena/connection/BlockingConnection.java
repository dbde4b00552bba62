package io.verbena.connection;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.connection.OperationSlots.Slot;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.Slice;
import io.verbena.verbs.TransferException;
import io.verbena.verbs.VerbsException;
import io.verbena.verbs.WorkCompletion;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteOrder;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A connection. Its operations block; those with futures are built on the same steps. */
public final class BlockingConnection implements Connection {
  /** An endpoint that knows who ended it. */
  public interface Established extends Endpoint {
    /** Waits for the peer's side of the handshake, and throws if that failed. */
    void awaitConfirmed(long nanos) throws IOException;

    boolean peerDisconnected();
  }

  /** Makes a queue pair that signals every request, and hands its completions to a handler. */
  public interface QueuePairs {
    QueuePair create(int depth, Consumer<WorkCompletion> handler);
  }

  /** Connects or accepts. */
  public interface Handshake {
    Established run(QueuePair queuePair) throws IOException;
  }

  /** The operations in flight on each queue. Further threads wait their turn. */
  private static final int DEPTH = 64;

  private static final long PROBE_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final ThreadScheduler scheduler;
  private final CompletionDispatcher dispatcher;
  private final QueuePair queuePair;
  private final MemoryRegion oldValues;
  private final Established endpoint;
  private final AsyncSends asyncSends;
  private final CancellableReceives cancellable;
  private volatile boolean extensionsKnown;

  private BlockingConnection(
      ThreadScheduler scheduler,
      ProtectionDomain domain,
      CompletionDispatcher dispatcher,
      QueuePair queuePair,
      MemoryRegion oldValues,
      Established endpoint) {
    this.scheduler = scheduler;
    this.dispatcher = dispatcher;
    this.queuePair = queuePair;
    this.oldValues = oldValues;
    this.endpoint = endpoint;
    asyncSends = new AsyncSends(this, scheduler);
    cancellable = new CancellableReceives(this, scheduler, domain);
  }

  public static Connection open(
      ThreadScheduler scheduler,
      ProtectionDomain domain,
      QueuePairs queuePairs,
      Handshake handshake)
      throws IOException {
    CompletionDispatcher dispatcher = new CompletionDispatcher(DEPTH);
    MemoryRegion oldValues =
        domain.register(Arena.ofAuto().allocate(JAVA_LONG, DEPTH), Access.LOCAL_WRITE);
    QueuePair queuePair = null;
    try {
      queuePair = queuePairs.create(DEPTH + 1, dispatcher); // One more, for a probe.
      return new BlockingConnection(
          scheduler, domain, dispatcher, queuePair, oldValues, handshake.run(queuePair));
    } catch (IOException | RuntimeException e) {
      if (queuePair != null) {
        queuePair.close();
      }
      oldValues.close();
      throw e;
    }
  }

  @Override
  public void send(Slice message) throws IOException {
    finish(post(SendOperation.send(message)));
  }

  @Override
  public CompletableFuture<Void> sendAsync(Slice message) {
    return asyncSends.start(SendOperation.send(message));
  }

  @Override
  public void read(RemoteMemory from, Slice to) throws IOException {
    finish(post(SendOperation.read(from, to)));
  }

  @Override
  public CompletableFuture<Void> readAsync(RemoteMemory from, Slice to) {
    return asyncSends.start(SendOperation.read(from, to));
  }

  @Override
  public void write(Slice from, RemoteMemory to) throws IOException {
    finish(post(SendOperation.write(from, to)));
  }

  @Override
  public CompletableFuture<Void> writeAsync(Slice from, RemoteMemory to) {
    return asyncSends.start(SendOperation.write(from, to));
  }

  @Override
  public long fetchAndAdd(RemoteMemory word, long add) throws IOException {
    return finish(post(SendOperation.fetchAndAdd(word, add)));
  }

  @Override
  public CompletableFuture<Long> fetchAndAddAsync(RemoteMemory word, long add) {
    return asyncSends.startAtomic(SendOperation.fetchAndAdd(word, add));
  }

  @Override
  public long swap(RemoteMemory word, long replacement) throws IOException {
    return finish(post(SendOperation.swap(word, replacement)));
  }

  @Override
  public CompletableFuture<Long> swapAsync(RemoteMemory word, long replacement) {
    return asyncSends.startAtomic(SendOperation.swap(word, replacement));
  }

  @Override
  public long compareAndSwap(RemoteMemory word, long expected, long replacement)
      throws IOException {
    return finish(post(SendOperation.compareAndSwap(word, expected, replacement)));
  }

  @Override
  public CompletableFuture<Long> compareAndSwapAsync(
      RemoteMemory word, long expected, long replacement) {
    return asyncSends.startAtomic(SendOperation.compareAndSwap(word, expected, replacement));
  }

  @Override
  public long receive(Slice into) throws IOException {
    if (cancellable.isInUse()) {
      return receive(into, ChronoUnit.FOREVER.getDuration());
    }
    Slot slot = postReceive(take(dispatcher.receives), into);
    try {
      awaitReceive(slot, slot);
    } catch (InterruptedIOException e) {
      dispatcher.receives.release(slot);
      throw e;
    }
    return finishReceive(slot);
  }

  @Override
  public long receive(Slice into, Duration timeout) throws IOException {
    CompletableFuture<Long> message = receiveAsync(into);
    WaitQueue signal = new WaitQueue();
    var _ = message.whenComplete((_, _) -> signal.wakeAll());
    try {
      if (!scheduler.await(signal, message::isDone, ThreadScheduler.nanos(timeout))
          && cancellable.cancelUnlessAnswered(message)) {
        throw new SocketTimeoutException(
            "No message came from %s in %d ms.".formatted(remoteAddress(), timeout.toMillis()));
      }
      scheduler.await(signal, message::isDone, ThreadScheduler.FOR_EVER);
    } catch (InterruptedException e) {
      message.cancel(false);
      throw abandon();
    }
    if (!message.isCompletedExceptionally()) {
      return message.resultNow();
    }
    if (message.exceptionNow() instanceof IOException failure) {
      throw failure;
    }
    throw (RuntimeException) message.exceptionNow();
  }

  @Override
  public CompletableFuture<Long> receiveAsync(Slice into) {
    return cancellable.start(into);
  }

  /** Posts a receive, unless all slots are in use. */
  @Nullable Slot tryPostReceive(Slice into) throws IOException {
    Slot slot = dispatcher.receives.tryTake();
    return slot == null ? null : postReceive(slot, into);
  }

  void awaitReceiveSlot() throws InterruptedIOException {
    try {
      dispatcher.receives.awaitFree(scheduler);
    } catch (InterruptedException e) {
      throw abandon();
    }
  }

  private Slot postReceive(Slot slot, Slice into) throws IOException {
    try {
      long room = Math.min(into.length(), DeviceLimits.MESSAGE_BYTES);
      queuePair.postReceive(slot.receive.clearEntries().add(into.slice(0, room)));
      return slot;
    } catch (VerbsException e) {
      dispatcher.receives.release(slot);
      throw closed(e);
    }
  }

  /** Waits for something that a slot's waiters are told of, and probes the peer meanwhile. */
  void awaitReceive(Slot slot, BooleanSupplier ready) throws InterruptedIOException {
    while (!await(slot, ready, PROBE_INTERVAL_NANOS)) {
      probe();
    }
  }

  /** Frees the slot of a receive that has ended, and returns the message's length or -1. */
  long finishReceive(Slot slot) throws IOException {
    try {
      if (slot.status == CompletionStatus.FLUSHED
          && dispatcher.firstError() == CompletionStatus.FLUSHED
          && endpoint.peerDisconnected()) {
        return -1;
      }
      check(slot);
      return slot.length;
    } finally {
      dispatcher.receives.release(slot);
    }
  }

  /**
   * Posts an operation, once there is a slot and the peer's extensions are known if it needs them.
   */
  Slot post(SendOperation operation) throws IOException {
    if (operation.masked()) {
      awaitExtensions();
    }
    return post(take(dispatcher.sends), operation);
  }

  /** Posts an operation, unless that would wait or fail. */
  @Nullable Slot tryPost(SendOperation operation) {
    try {
      Slot slot = !operation.masked() || extensionsKnown ? dispatcher.sends.tryTake() : null;
      return slot == null ? null : post(slot, operation);
    } catch (IOException | VerbsException _) {
      return null;
    }
  }

  private void awaitExtensions() throws InterruptedIOException {
    try {
      extensionsKnown = queuePair.extensions(Duration.ofMinutes(1)).isPresent();
    } catch (InterruptedException e) {
      throw abandon();
    }
  }

  /** A narrow old value lands in the low bytes of its slot's word, whose rest is cleared. */
  private Slot post(Slot slot, SendOperation operation) throws IOException {
    try {
      operation.fill().accept(slot.send.clearEntries());
      int width = operation.width();
      if (width > 0) {
        int lowBytes = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? 0 : Long.BYTES - width;
        oldValues.segment().setAtIndex(JAVA_LONG, slot.index, 0);
        slot.send.add(oldValues.slice((long) slot.index * Long.BYTES + lowBytes, width));
      }
      queuePair.postSend(slot.send);
      return slot;
    } catch (VerbsException e) {
      dispatcher.sends.release(slot);
      throw closed(e);
    }
  }

  private Slot take(OperationSlots slots) throws IOException {
    endpoint.awaitConfirmed(ThreadScheduler.FOR_EVER);
    try {
      return slots.take(scheduler);
    } catch (InterruptedException e) {
      throw abandon();
    }
  }

  /**
   * Waits for a posted operation, and frees its slot. Returns the old value, if it was an atomic.
   */
  long finish(Slot slot) throws IOException {
    try {
      await(slot, slot, ThreadScheduler.FOR_EVER);
      check(slot);
      return oldValues.segment().getAtIndex(JAVA_LONG, slot.index);
    } finally {
      dispatcher.sends.release(slot);
    }
  }

  private boolean await(Slot slot, BooleanSupplier ready, long nanos)
      throws InterruptedIOException {
    try {
      return scheduler.awaitCompletion(slot.waiters, ready, nanos);
    } catch (InterruptedException e) {
      throw abandon();
    }
  }

  /** Disconnecting flushes all posted work, so no slot or buffer is still in use afterwards. */
  private InterruptedIOException abandon() {
    endpoint.close();
    return scheduler.interrupted("waiting for " + remoteAddress() + "; the connection is closed");
  }

  private void check(Slot slot) throws TransferException {
    if (slot.status != CompletionStatus.SUCCESS) {
      endpoint.close();
      throw new TransferException(dispatcher.firstError(), slot.explanation);
    }
  }

  /** A request that is refused while the connection is open is the caller's mistake. */
  private TransferException closed(VerbsException cause) {
    if (isOpen()) {
      throw cause;
    }
    return new TransferException(
        CompletionStatus.FLUSHED,
        "The connection to " + remoteAddress() + " is closed. " + cause.getMessage());
  }

  /** An empty WRITE needs no key and no receive, but it needs an ACK. Other sends do as well. */
  private void probe() {
    if (dispatcher.sends.isIdle() && !dispatcher.probing.getAndSet(true)) {
      try {
        queuePair.postSend(new SendRequest().id(CompletionDispatcher.PROBE).write(0, 0));
      } catch (VerbsException _) {
        // The connection was closed meanwhile, which ends the wait too.
      }
    }
  }

  @Override
  public boolean awaitDisconnect(Duration timeout) throws InterruptedException {
    for (long left = ThreadScheduler.nanos(timeout); ; left -= PROBE_INTERVAL_NANOS) {
      boolean ended =
          endpoint.awaitDisconnect(Duration.ofNanos(Math.min(left, PROBE_INTERVAL_NANOS)));
      if (ended || left <= PROBE_INTERVAL_NANOS) {
        return ended;
      }
      probe();
    }
  }

  @Override
  public InetSocketAddress localAddress() {
    return endpoint.localAddress();
  }

  @Override
  public InetSocketAddress remoteAddress() {
    return endpoint.remoteAddress();
  }

  @Override
  public byte[] privateData() {
    return endpoint.privateData();
  }

  @Override
  public Mtu pathMtu() {
    return endpoint.pathMtu();
  }

  @Override
  public boolean isOpen() {
    return endpoint.isOpen();
  }

  @Override
  public void close() {
    endpoint.close();
    queuePair.close();
    oldValues.close();
    cancellable.close();
  }
}
