package io.verbena.wait;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** Turns blocking calls into a future. */
public final class AsyncCall {
  private AsyncCall() {}

  /** Forks the calls. Whoever else completes the future interrupts them. */
  public static <T> CompletableFuture<T> start(ThreadScheduler scheduler, Callable<T> calls) {
    CompletableFuture<T> future = new CompletableFuture<>();
    AtomicBoolean returned = new AtomicBoolean();
    Runnable interrupt =
        scheduler.fork(
            () -> {
              try {
                T result = calls.call();
                returned.set(true);
                if (!future.complete(result) && result instanceof AutoCloseable unwanted) {
                  unwanted.close();
                }
              } catch (Exception | Error e) {
                returned.set(true);
                future.completeExceptionally(e);
              }
            });
    var _ =
        future.whenComplete(
            (_, _) -> {
              if (!returned.get()) {
                interrupt.run();
              }
            });
    return future;
  }
}
