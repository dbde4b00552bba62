package io.verbena.wait;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The threads that wait for one object to change. */
public final class WaitQueue {
  private final List<Thread> waiters = new ArrayList<>(0);
  private volatile boolean anyone;

  /** Wakes all waiters. Call it after the change, which they must see through a volatile field. */
  public void raise() {
    if (anyone) {
      synchronized (this) {
        for (int index = 0; index < waiters.size(); index++) {
          LockSupport.unpark(waiters.get(index));
        }
      }
    }
  }

  /** Parks until {@code ready}, for at most {@code nanos} of real time. */
  public boolean park(BooleanSupplier ready, long nanos) throws InterruptedException {
    long start = System.nanoTime();
    enlist(true);
    try {
      while (!ready.getAsBoolean()) {
        long left = nanos - (System.nanoTime() - start);
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        if (left <= 0) {
          return false;
        }
        LockSupport.parkNanos(this, left);
      }
      return true;
    } finally {
      enlist(false);
    }
  }

  private synchronized void enlist(boolean join) {
    if (join) {
      waiters.add(Thread.currentThread());
    } else {
      waiters.remove(Thread.currentThread());
    }
    anyone = !waiters.isEmpty();
  }
}
