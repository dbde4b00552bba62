package io.verbena.loop;

import java.util.concurrent.locks.ReentrantLock;

/** The lock of one engine. It can be given up for another engine's, which the two then share. */
@SuppressWarnings("LockNotBeforeTry") // The callers have the try.
final class EngineLock {
  /** It changes only while it is held, so whoever takes it looks again. */
  private volatile ReentrantLock lock = new ReentrantLock();

  void lock() {
    ReentrantLock taken;
    do {
      taken = lock;
      taken.lock();
    } while (!isStillTheLock(taken));
  }

  /** Threads that loop give way to those that block, which would otherwise starve. */
  boolean tryLock() {
    ReentrantLock taken = lock;
    return !taken.hasQueuedThreads() && taken.tryLock() && isStillTheLock(taken);
  }

  /** Lets go of a lock that has been replaced. */
  private boolean isStillTheLock(ReentrantLock taken) {
    boolean same = taken.equals(lock);
    if (!same) {
      taken.unlock();
    }
    return same;
  }

  void unlock() {
    lock.unlock();
  }

  boolean isLocked() {
    return lock.isLocked();
  }

  boolean isNested() {
    return lock.getHoldCount() > 1;
  }

  /** Called with both held. */
  void share(EngineLock other) {
    ReentrantLock own = lock;
    int holds = own.getHoldCount();
    for (int hold = 0; hold < holds; hold++) {
      other.lock.lock();
    }
    lock = other.lock;
    for (int hold = 0; hold < holds; hold++) {
      own.unlock();
    }
  }
}
