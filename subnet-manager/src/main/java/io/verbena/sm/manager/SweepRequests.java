package io.verbena.sm.manager;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.verbena.sm.sweep.SmConfiguration;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What other threads want of the one that sweeps. Requests that pile up merge into one. */
final class SweepRequests {
  enum Task {
    STOP,
    /** Read the whole subnet, and hold an election. */
    HEAVY_SWEEP,
    /** Ask each switch whether a link changed. */
    LIGHT_SWEEP,
    MULTICAST
  }

  /** The LIDs in {@code issuers} have sent traps. */
  record Work(Set<Task> tasks, BitSet issuers, @Nullable SmConfiguration configuration) {}

  private Set<Task> tasks = EnumSet.noneOf(Task.class);
  private BitSet issuers = new BitSet();
  private @Nullable SmConfiguration configuration;
  private boolean awaited;

  synchronized void add(Task task) {
    tasks.add(task);
    notifyAll();
  }

  synchronized void addTrapFrom(int lid) {
    issuers.set(lid);
    notifyAll();
  }

  synchronized void addReload(SmConfiguration next) {
    configuration = next;
    notifyAll();
  }

  /** Whether the thread that sweeps is waiting, and has nothing to do. */
  synchronized boolean isIdle() {
    return awaited && isEmpty();
  }

  private boolean isEmpty() {
    return tasks.isEmpty() && issuers.isEmpty() && configuration == null;
  }

  /** Waits for work, but for no longer than this. */
  synchronized Work take(long nanos) {
    long start = System.nanoTime();
    awaited = true;
    while (isEmpty()) {
      long left = nanos - (System.nanoTime() - start);
      if (left <= 0) {
        break;
      }
      try {
        NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
        tasks.add(Task.STOP);
      }
    }
    awaited = false;
    Work work = new Work(tasks, issuers, configuration);
    tasks = EnumSet.noneOf(Task.class);
    issuers = new BitSet();
    configuration = null;
    return work;
  }
}
