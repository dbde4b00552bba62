package io.verbena.connection;

import io.verbena.connection.OperationSlots.Slot;
import io.verbena.wait.ThreadScheduler;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/**
 * A connection's operations with futures, other than receives. The caller posts one if nothing is
 * in the way. While any is unfinished, a forked thread posts the rest and completes the futures, so
 * that no program's code runs inside the device.
 */
final class AsyncSends {
  /** Posted work cannot be taken back, so its memory stays in use whatever becomes of a future. */
  private static final class Uncancellable<T> extends CompletableFuture<T> {
    @Override
    public boolean cancel(boolean mayInterrupt) {
      return false;
    }
  }

  private record Call(
      SendOperation operation, CompletableFuture<?> future, LongConsumer onSuccess) {}

  private record Posted(Call call, Slot slot) {}

  private final BlockingConnection connection;
  private final ThreadScheduler scheduler;
  private final ArrayDeque<Call> waiting = new ArrayDeque<>(1);
  private final ArrayDeque<Posted> posted = new ArrayDeque<>(1);
  private boolean running;

  /** Whether the forked thread is waiting to post the first call, which none may overtake. */
  private boolean busyWithFirst;

  AsyncSends(BlockingConnection connection, ThreadScheduler scheduler) {
    this.connection = connection;
    this.scheduler = scheduler;
  }

  CompletableFuture<Void> start(SendOperation operation) {
    CompletableFuture<Void> future = new Uncancellable<>();
    submit(new Call(operation, future, _ -> future.complete(null)));
    return future;
  }

  CompletableFuture<Long> startAtomic(SendOperation operation) {
    CompletableFuture<Long> future = new Uncancellable<>();
    submit(new Call(operation, future, future::complete));
    return future;
  }

  private synchronized void submit(Call call) {
    waiting.add(call);
    postWhatFits();
    if (!running) {
      scheduler.fork(this::run);
      running = true;
    }
  }

  /** Stops at a call that would have to wait or is refused, which {@link #run} then takes up. */
  private void postWhatFits() {
    while (!waiting.isEmpty() && !busyWithFirst) {
      Slot slot = connection.tryPost(waiting.getFirst().operation());
      if (slot == null) {
        return;
      }
      posted.add(new Posted(waiting.removeFirst(), slot));
    }
  }

  private void run() {
    while (true) {
      Posted oldest;
      Call call;
      synchronized (this) {
        postWhatFits();
        oldest = posted.poll();
        call = oldest == null ? waiting.peek() : oldest.call();
        if (call == null) {
          running = false;
          return;
        }
        busyWithFirst = oldest == null;
      }
      try {
        call.onSuccess()
            .accept(connection.finish(oldest == null ? postFirst(call) : oldest.slot()));
      } catch (IOException | RuntimeException e) {
        call.future().completeExceptionally(e);
      }
    }
  }

  private Slot postFirst(Call call) throws IOException {
    try {
      return connection.post(call.operation());
    } finally {
      synchronized (this) {
        waiting.removeFirst();
        busyWithFirst = false;
        postWhatFits();
      }
    }
  }
}
