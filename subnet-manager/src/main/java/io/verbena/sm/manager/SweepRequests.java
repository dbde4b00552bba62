package io.verbena.sm.manager;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.verbena.sm.sweep.SmConfiguration;
import io.verbena.sm.sweep.Sweeper;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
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

  /**
   * @param issuers the LIDs that have sent traps
   * @param hints what the sweeper is to be told before it sweeps
   * @param commands those of the operator, which sweep for themselves
   */
  record Work(
      Set<Task> tasks,
      BitSet issuers,
      @Nullable SmConfiguration configuration,
      List<Consumer<Sweeper>> hints,
      List<Runnable> commands) {}

  private Set<Task> tasks = EnumSet.noneOf(Task.class);
  private BitSet issuers = new BitSet();
  private @Nullable SmConfiguration configuration;
  private List<Consumer<Sweeper>> hints = new ArrayList<>();
  private List<Runnable> commands = new ArrayList<>();
  private boolean awaited;

  synchronized void add(Task task) {
    tasks.add(task);
    notifyAll();
  }

  synchronized void addTrapFrom(int lid) {
    issuers.set(lid);
    notifyAll();
  }

  synchronized void addHint(Consumer<Sweeper> hint) {
    hints.add(hint);
    notifyAll();
  }

  synchronized void addCommand(Runnable command) {
    commands.add(command);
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
    return tasks.isEmpty()
        && issuers.isEmpty()
        && configuration == null
        && hints.isEmpty()
        && commands.isEmpty();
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
    Work work = new Work(tasks, issuers, configuration, hints, commands);
    hints = new ArrayList<>();
    commands = new ArrayList<>();
    tasks = EnumSet.noneOf(Task.class);
    issuers = new BitSet();
    configuration = null;
    return work;
  }
}
