package io.verbena.verbs;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/**
 * Where finished work requests are reported, in order for each work queue.
 *
 * <p>A thread that polls or waits also moves the device's packets, so a busy program needs no
 * hand-off to another thread. Polling an empty queue yields the core now and then, and may wait
 * while the device's own thread finishes a step.
 */
public interface CompletionQueue extends AutoCloseable {
  int capacity();

  /**
   * Takes the oldest completion, if there is one. Does not block or allocate.
   *
   * @throws VerbsException if the queue is closed, or has overrun and is now empty
   */
  boolean poll(WorkCompletion into);

  /** Takes as many completions as there are and fit, and returns how many. */
  int poll(WorkCompletion[] into);

  /**
   * Waits until there is a completion to poll: spins briefly, then blocks. False on timeout.
   * Another thread may still poll it first.
   */
  boolean await(Duration timeout) throws InterruptedException;

  /**
   * Waits until the queue holds a solicited receive or an error; others do not end the wait. False
   * on timeout.
   */
  boolean awaitSolicited(Duration timeout) throws InterruptedException;

  /**
   * Runs {@code callback} once, as soon as there is a completion to poll or the queue has ended:
   * perhaps before this returns. It replaces a callback that has not run yet. The callback runs
   * inside the device, so it may only hand work to another thread, and must call no verb.
   */
  void notifyOnce(Runnable callback);

  /**
   * Hands every completion to {@code handler}, in order and one at a time, in tasks of {@code
   * executor}. The holder is valid only during the call. The executor must not run a task in the
   * thread that submits it.
   *
   * @return a future that fails when the queue ends or the handler throws. Cancel it to stop.
   */
  default CompletableFuture<Void> onCompletion(
      Executor executor, Consumer<WorkCompletion> handler) {
    return new CompletionSubscription(this, executor, handler).start();
  }

  /** Changes the capacity, to no less than what the queue holds. Nothing is lost or reordered. */
  void resize(int entries);

  /**
   * Destroys the queue.
   *
   * @throws VerbsException if a queue pair still uses it
   */
  @Override
  void close();
}
