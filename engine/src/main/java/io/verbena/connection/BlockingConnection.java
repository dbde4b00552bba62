package io.verbena.connection;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.connection.OperationSlots.Slot;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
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
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A connection whose operations block. */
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

  private BlockingConnection(
      ThreadScheduler scheduler,
      CompletionDispatcher dispatcher,
      QueuePair queuePair,
      MemoryRegion oldValues,
      Established endpoint) {
    this.scheduler = scheduler;
    this.dispatcher = dispatcher;
    this.queuePair = queuePair;
    this.oldValues = oldValues;
    this.endpoint = endpoint;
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
          scheduler, dispatcher, queuePair, oldValues, handshake.run(queuePair));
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
    Slot slot = take(dispatcher.sends);
    slot.send.send().clearEntries().add(message);
    run(slot);
  }

  @Override
  public void read(RemoteMemory from, Slice to) throws IOException {
    checkLengths(from, to);
    Slot slot = take(dispatcher.sends);
    slot.send.read(from.address(), from.rkey()).clearEntries().add(to);
    run(slot);
  }

  @Override
  public void write(Slice from, RemoteMemory to) throws IOException {
    checkLengths(to, from);
    Slot slot = take(dispatcher.sends);
    slot.send.write(to.address(), to.rkey()).clearEntries().add(from);
    run(slot);
  }

  @Override
  public long fetchAndAdd(RemoteMemory word, long add) throws IOException {
    int width = widthOf(word, false);
    Slot slot = takeForAtomic(width);
    if (width == Long.BYTES) {
      slot.send.fetchAndAdd(word.address(), word.rkey(), add);
    } else {
      slot.send.maskedFetchAndAdd(word.address(), word.rkey(), width, add, 0);
    }
    return run(slot);
  }

  @Override
  public long swap(RemoteMemory word, long replacement) throws IOException {
    int width = widthOf(word, true);
    Slot slot = takeForAtomic(width);
    slot.send.swap(word.address(), word.rkey(), width, replacement);
    return run(slot);
  }

  @Override
  public long compareAndSwap(RemoteMemory word, long expected, long replacement)
      throws IOException {
    int width = widthOf(word, false);
    Slot slot = takeForAtomic(width);
    if (width == Long.BYTES) {
      slot.send.compareAndSwap(word.address(), word.rkey(), expected, replacement);
    } else {
      slot.send.maskedCompareAndSwap(
          word.address(), word.rkey(), width, expected, -1, replacement, -1);
    }
    return run(slot);
  }

  @Override
  public long receive(Slice into) throws IOException {
    Slot slot = take(dispatcher.receives);
    try {
      long room = Math.min(into.length(), DeviceLimits.MESSAGE_BYTES);
      queuePair.postReceive(slot.receive.clearEntries().add(into.slice(0, room)));
      while (!await(slot, PROBE_INTERVAL_NANOS)) {
        probe();
      }
      if (slot.status == CompletionStatus.FLUSHED
          && dispatcher.firstError() == CompletionStatus.FLUSHED
          && endpoint.peerDisconnected()) {
        return -1;
      }
      check(slot);
      return slot.length;
    } catch (VerbsException e) {
      throw closed(e);
    } finally {
      dispatcher.receives.release(slot);
    }
  }

  private static void checkLengths(RemoteMemory remote, Slice local) {
    if (remote.length() != local.length()) {
      throw VerbsErrors.invalid(
          "The remote memory has %d bytes and the local %d. Slice them to the same length."
              .formatted(remote.length(), local.length()));
    }
  }

  /** Checks a word. If it takes an extension, waits until the peer's are known. */
  private int widthOf(RemoteMemory word, boolean alwaysMasked) throws InterruptedIOException {
    long width = word.length();
    if (width > Long.BYTES || Long.bitCount(width) != 1 || (word.address() & (width - 1)) != 0) {
      throw VerbsErrors.invalid(
          "An atomic needs 1, 2, 4 or 8 bytes at a multiple of that, not %d bytes at 0x%x. Slice out one word."
              .formatted(width, word.address()));
    }
    try {
      if (alwaysMasked || width < Long.BYTES) {
        queuePair.extensions(Duration.ofMinutes(1));
      }
    } catch (InterruptedException e) {
      throw abandon();
    }
    return (int) width;
  }

  /** A narrow old value lands in the low bytes of its slot's word, whose rest is cleared. */
  private Slot takeForAtomic(int width) throws IOException {
    Slot slot = take(dispatcher.sends);
    int lowBytes = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? 0 : Long.BYTES - width;
    oldValues.segment().setAtIndex(JAVA_LONG, slot.index, 0);
    slot.send.clearEntries().add(oldValues.slice((long) slot.index * Long.BYTES + lowBytes, width));
    return slot;
  }

  private Slot take(OperationSlots slots) throws IOException {
    endpoint.awaitConfirmed(ThreadScheduler.FOR_EVER);
    try {
      return slots.take(scheduler);
    } catch (InterruptedException e) {
      throw abandon();
    }
  }

  /** Posts a send request and waits for it. Returns the old value, if it was an atomic. */
  private long run(Slot slot) throws IOException {
    try {
      queuePair.postSend(slot.send);
      await(slot, ThreadScheduler.FOR_EVER);
      check(slot);
      return oldValues.segment().getAtIndex(JAVA_LONG, slot.index);
    } catch (VerbsException e) {
      throw closed(e);
    } finally {
      dispatcher.sends.release(slot);
    }
  }

  private boolean await(Slot slot, long nanos) throws InterruptedIOException {
    try {
      return scheduler.awaitCompletion(slot.waiters, slot, nanos);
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
  }
}
