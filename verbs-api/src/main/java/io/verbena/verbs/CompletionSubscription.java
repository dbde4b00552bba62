package io.verbena.verbs;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Polls a completion queue in an executor's tasks, whenever the queue says that it has something.
 */
final class CompletionSubscription {
  /** The most completions of one task, so that a busy queue lets the executor's other tasks run. */
  private static final int BATCH = 64;

  private final CompletionQueue queue;
  private final Executor executor;
  private final Consumer<WorkCompletion> handler;
  private final WorkCompletion holder = WorkCompletion.create();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();

  CompletionSubscription(
      CompletionQueue queue, Executor executor, Consumer<WorkCompletion> handler) {
    this.queue = queue;
    this.executor = executor;
    this.handler = handler;
  }

  CompletableFuture<Void> start() {
    queue.notifyOnce(this::submit);
    return ended;
  }

  private void submit() {
    try {
      executor.execute(this::drain);
    } catch (RuntimeException e) {
      ended.completeExceptionally(e);
    }
  }

  private void drain() {
    try {
      for (int count = 0; count < BATCH && !ended.isDone() && queue.poll(holder); count++) {
        handler.accept(holder);
      }
      if (!ended.isDone()) {
        queue.notifyOnce(this::submit);
      }
    } catch (RuntimeException | Error e) {
      ended.completeExceptionally(e);
    }
  }
}
