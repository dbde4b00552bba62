package io.verbena.connection;

import io.verbena.connection.OperationSlots.Slot;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.Slice;
import io.verbena.verbs.TransferException;
import io.verbena.verbs.VerbsException;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection's receives that can be given up. No device takes a posted receive back, so these are
 * posted on the connection's own buffers, and a forked thread copies each message to the oldest
 * call that still wants one.
 */
final class CancellableReceives {
  private static final long LEAST_BUFFER_BYTES = 64 << 10;
  private static final int MOST_POSTED = 16;

  /** A call. Either a message or a cancellation claims it, so no copy follows a cancellation. */
  private final class Call extends CompletableFuture<Long> {
    private final Slice into;

    Call(Slice into) {
      this.into = into;
    }

    @Override
    public boolean cancel(boolean mayInterrupt) {
      return withdraw() ? super.cancel(mayInterrupt) : isCancelled();
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
      return withdraw() && super.completeExceptionally(cause);
    }

    @Override
    public boolean complete(Long value) {
      return withdraw() && super.complete(value);
    }

    private boolean withdraw() {
      synchronized (CancellableReceives.this) {
        return calls.remove(this);
      }
    }

    /** Copies the message, once the call has left the list. */
    void fill(Buffered message) {
      try {
        long length = connection.finishReceive(message.slot());
        if (length > into.length()) {
          connection.close();
          throw new TransferException(
              CompletionStatus.LOCAL_LENGTH_ERROR,
              "A message of %d bytes does not fit a receive of %d."
                  .formatted(length, into.length()));
        }
        MemorySegment.copy(message.buffer().segment(), 0, into.segment(), 0, Math.max(0, length));
        super.complete(length);
      } catch (IOException | RuntimeException e) {
        super.completeExceptionally(e);
      }
    }
  }

  private record Buffered(Slot slot, MemoryRegion buffer) {}

  private final BlockingConnection connection;
  private final ThreadScheduler scheduler;
  private final ProtectionDomain domain;
  private final ArrayDeque<Call> calls = new ArrayDeque<>(1);
  private final ArrayDeque<Buffered> posted = new ArrayDeque<>(1);
  private final ArrayDeque<MemoryRegion> spare = new ArrayDeque<>(1);
  private boolean running;
  private boolean closed;

  CancellableReceives(
      BlockingConnection connection, ThreadScheduler scheduler, ProtectionDomain domain) {
    this.connection = connection;
    this.scheduler = scheduler;
    this.domain = domain;
  }

  /** Whether the next message is to come through here, so that a plain receive has to as well. */
  synchronized boolean isInUse() {
    return !posted.isEmpty() || !calls.isEmpty();
  }

  synchronized CompletableFuture<Long> start(Slice into) {
    Call call = new Call(into);
    if (!running) {
      scheduler.fork(this::run);
      running = true;
    }
    calls.add(call);
    try {
      postForCalls();
    } catch (IOException | VerbsException _) {
      // The forked thread tries again, and fails the call in its turn.
    }
    return call;
  }

  /** Cancels a call whose time is up, unless its message or the connection's end has come. */
  boolean cancelUnlessAnswered(CompletableFuture<Long> call) throws InterruptedException {
    Slot slot = slotFor(call);
    // The forked thread may not have run yet, so this polls the device itself.
    boolean arrived = slot != null && scheduler.awaitCompletion(slot.waiters, slot, 0);
    return !arrived && connection.isOpen() && call.cancel(false);
  }

  /** Calls get the posted buffers in order. */
  @SuppressWarnings("CollectionUndefinedEquality") // A call equals only itself.
  private synchronized @Nullable Slot slotFor(CompletableFuture<Long> call) {
    int index = List.copyOf(calls).indexOf(call);
    return index < 0 || index >= posted.size() ? null : List.copyOf(posted).get(index).slot();
  }

  private void postForCalls() throws IOException {
    for (Call call : calls.stream().limit(MOST_POSTED).skip(posted.size()).toList()) {
      MemoryRegion buffer = bufferOf(Math.min(call.into.length(), DeviceLimits.MESSAGE_BYTES));
      Slot slot = null;
      try {
        slot = connection.tryPostReceive(buffer.all());
      } finally {
        if (slot == null) {
          recycle(buffer);
        }
      }
      if (slot == null) {
        return;
      }
      posted.add(new Buffered(slot, buffer));
    }
  }

  private MemoryRegion bufferOf(long bytes) {
    MemoryRegion buffer = spare.poll();
    if (buffer != null && buffer.length() >= bytes) {
      return buffer;
    }
    if (buffer != null) {
      buffer.close();
    }
    return domain.register(
        Arena.ofAuto().allocate(Math.max(bytes, LEAST_BUFFER_BYTES)), Access.LOCAL_WRITE);
  }

  private synchronized void recycle(MemoryRegion buffer) {
    if (closed) {
      buffer.close();
    } else {
      spare.push(buffer);
    }
  }

  private void run() {
    while (true) {
      Buffered oldest;
      Call first;
      Exception refusal = null;
      synchronized (this) {
        first = calls.peek();
        if (first == null) {
          running = false;
          return;
        }
        try {
          postForCalls();
        } catch (IOException | VerbsException e) {
          refusal = e;
        }
        oldest = posted.peek();
      }
      try {
        if (oldest != null) {
          deliver(oldest, first);
        } else if (refusal != null) {
          first.completeExceptionally(refusal);
        } else {
          connection.awaitReceiveSlot();
        }
      } catch (InterruptedIOException e) {
        first.completeExceptionally(e);
      }
    }
  }

  /** Waits for a message or for the call's withdrawal, and hands the message to the oldest call. */
  private void deliver(Buffered message, Call first) throws InterruptedIOException {
    WaitQueue waiters = message.slot().waiters;
    var _ = first.whenComplete((_, _) -> waiters.wakeAll());
    connection.awaitReceive(message.slot(), () -> message.slot().getAsBoolean() || first.isDone());
    Call taker;
    synchronized (this) {
      taker = message.slot().getAsBoolean() ? calls.poll() : null;
      if (taker == null) {
        return;
      }
      posted.removeFirst();
    }
    taker.fill(message);
    recycle(message.buffer());
  }

  /** Deregisters the buffers, once the queue pair is closed. Their memory stays readable. */
  synchronized void close() {
    closed = true;
    posted.forEach(message -> message.buffer().close());
    spare.forEach(MemoryRegion::close);
    spare.clear();
  }
}
