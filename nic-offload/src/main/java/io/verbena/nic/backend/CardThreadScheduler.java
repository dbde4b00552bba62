package io.verbena.nic.backend;

import static java.util.Objects.requireNonNull;

import io.verbena.loop.ThreadParking;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Blocks a program's threads for a card's device. One that waits for a connection's completion also
 * polls for it.
 */
final class CardThreadScheduler implements ThreadScheduler {
  private final long epoch = System.nanoTime();
  private volatile @Nullable CardCompletionQueue queue;

  void drive(CardCompletionQueue completions) {
    queue = completions;
  }

  @Override
  public long now() {
    return System.nanoTime() - epoch;
  }

  @Override
  public boolean await(WaitQueue signal, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return ThreadParking.park(signal, ready, nanos);
  }

  @Override
  public boolean awaitCompletion(WaitQueue signal, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return requireNonNull(queue).notifications.await(signal, ready, nanos);
  }

  @Override
  public Runnable fork(Runnable task) {
    return ThreadParking.fork(task);
  }

  @Override
  public void restoreInterrupt() {
    Thread.currentThread().interrupt();
  }
}
