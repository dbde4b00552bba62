package io.verbena.loop;

import io.verbena.wait.WaitQueue;
import java.io.InterruptedIOException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Blocks the calling thread on a {@link WaitQueue}, in real time. */
public final class ThreadParking {
  /** Each thread keeps its waker, so that a wait allocates nothing. */
  private static final ThreadLocal<Runnable> WAKER =
      ThreadLocal.withInitial(
          () -> {
            Thread thread = Thread.currentThread();
            return () -> LockSupport.unpark(thread);
          });

  private ThreadParking() {}

  /** Parks until {@code ready}, for at most {@code nanos}. False on timeout. */
  public static boolean park(WaitQueue queue, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    long start = System.nanoTime();
    Runnable waker = WAKER.get();
    queue.add(waker);
    try {
      while (!ready.getAsBoolean()) {
        long left = nanos - (System.nanoTime() - start);
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        if (left <= 0) {
          return false;
        }
        LockSupport.parkNanos(queue, left);
      }
      return true;
    } finally {
      queue.remove(waker);
    }
  }

  /** As {@link ThreadScheduler#fork}, on a virtual thread. */
  public static Runnable fork(Runnable task) {
    return Thread.ofVirtual().name("verbena-async").start(task)::interrupt;
  }

  /** As {@link ThreadScheduler#interrupted}, for a wait that has no scheduler. */
  public static InterruptedIOException interrupted(String during) {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("Interrupted while " + during + ".");
  }
}
