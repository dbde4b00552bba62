package io.verbena.wait;

import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Blocks a program's thread until a condition holds. Conditions take no lock. */
public interface ThreadScheduler {
  long FOR_EVER = Long.MAX_VALUE;

  /** Nanoseconds since the device opened. */
  long now();

  /** Waits for something that is not urgent, such as a connection. False on timeout. */
  boolean await(WaitQueue waiters, BooleanSupplier ready, long nanos) throws InterruptedException;

  /** Waits for a completion, spending some CPU to get it sooner. False on timeout. */
  default boolean awaitCompletion(WaitQueue waiters, BooleanSupplier ready, long nanos)
      throws InterruptedException {
    return await(waiters, ready, nanos);
  }

  /** A timeout in nanoseconds: never negative, and {@link #FOR_EVER} if it is too long to count. */
  static long nanos(Duration timeout) {
    return Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
  }

  /** Starts a task on a thread of its own, which may wait here. Returns what interrupts it. */
  Runnable fork(Runnable task);

  /** Sets the calling thread's interrupt status again, after a wait that it ended. */
  void restoreInterrupt();

  /** Keeps the thread's interrupt status, and makes the exception that blocking I/O throws. */
  default InterruptedIOException interrupted(String during) {
    restoreInterrupt();
    return new InterruptedIOException("Interrupted while " + during + ".");
  }
}
