package io.verbena.wait;

import java.util.ArrayList;
import java.util.List;

/** The threads that wait for one object to change. A {@link ThreadScheduler} does the waiting. */
public final class WaitQueue {
  private final List<Runnable> wakers = new ArrayList<>(0);
  private volatile boolean hasWaiters;

  /** Wakes all waiters. Call it after the change, which they must see through a volatile field. */
  public void wakeAll() {
    if (hasWaiters) {
      synchronized (this) {
        for (int index = 0; index < wakers.size(); index++) {
          wakers.get(index).run();
        }
      }
    }
  }

  public synchronized void add(Runnable waker) {
    wakers.add(waker);
    hasWaiters = true;
  }

  public synchronized void remove(Runnable waker) {
    wakers.remove(waker);
    hasWaiters = !wakers.isEmpty();
  }
}
