package io.verbena.netty;

import io.netty.channel.EventLoop;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import io.verbena.verbs.Device;
import io.verbena.verbs.WorkCompletion;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Polls the queue pairs of one device in a task of one event loop. Those with recent work are
 * polled in turn; the rest ask their completion queues for a callback, and cost nothing. But for
 * {@link #wakeFromAnyThread}, all runs in the loop.
 */
final class CompletionPoller implements Runnable {
  // How long a queue pair is polled after its last work, which saves a busy one the wake-ups.
  private static final long LEAST_SPIN_NANOS = 50_000;
  private static final long MOST_SPIN_NANOS = 400_000;

  /** How long one task lasts before the loop looks at its sockets and timers. */
  private static final long TURN_NANOS = 100_000;

  /** With more than this many to poll, one with nothing to do is dropped at once. */
  private static final int MOST_SPINNING = 4;

  /** The queue pairs that are served between two looks at the clock. */
  private static final int MOST_PER_ROUND = 16;

  /** How long a loop that shuts down waits for peers to acknowledge what was written. */
  private static final long SHUTDOWN_NANOS = TimeUnit.SECONDS.toNanos(2);

  private final EventLoop loop;
  private final Device device;
  private final Runnable forget;
  private final WorkCompletion[] completions = WorkCompletion.array(32);
  private final Set<PolledQueuePair> attached = new LinkedHashSet<>();
  private final ArrayDeque<PolledQueuePair> active = new ArrayDeque<>();
  private final Queue<PolledQueuePair> woken = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private long spinNanos = LEAST_SPIN_NANOS;
  private long lastWork;
  private boolean asleep;

  CompletionPoller(EventLoop loop, Device device, Runnable forget) {
    this.loop = loop;
    this.device = device;
    this.forget = forget;
    LoopShutdown.watch(loop, this::shutDown);
  }

  EventLoop loop() {
    return loop;
  }

  /** Holders for a poll, whose completions are used up before any handler runs. */
  WorkCompletion[] completions() {
    return completions;
  }

  int size() {
    return attached.size();
  }

  void attach(PolledQueuePair queuePair) {
    attached.add(queuePair);
    wake(queuePair);
  }

  void detach(PolledQueuePair queuePair) {
    attached.remove(queuePair);
    if (queuePair.isPolled) {
      active.removeLastOccurrence(queuePair);
      queuePair.isPolled = false;
    }
  }

  /** Has a queue pair served soon. */
  void wake(PolledQueuePair queuePair) {
    queuePair.hasWork = true;
    if (!queuePair.isPolled) {
      activate(queuePair);
      schedule();
    }
  }

  void wakeFromAnyThread(PolledQueuePair queuePair) {
    woken.add(queuePair);
    schedule();
  }

  private void activate(PolledQueuePair queuePair) {
    if (attached.contains(queuePair)) {
      queuePair.hasWork = true;
      if (!queuePair.isPolled) {
        queuePair.isPolled = true;
        active.add(queuePair);
      }
    }
  }

  private void schedule() {
    if (!scheduled.get() && !scheduled.getAndSet(true)) {
      try {
        loop.execute(this);
      } catch (RejectedExecutionException _) {
        // The loop has ended, and has closed its channels.
      }
    }
  }

  @Override
  public void run() {
    try {
      long start = device.clockNanos();
      long now;
      if (asleep) {
        adaptSpin(start - lastWork);
      }
      do {
        serveRound();
        now = device.clockNanos();
      } while (!active.isEmpty() && now - start < TURN_NANOS && !loopHasTasks());
    } finally {
      goOn();
    }
  }

  /**
   * Polls for longer if that would have saved the last sleep, and else for less, as Linux's
   * haltpoll does. Wake-ups slow both ends down, so with a fixed time they could keep each other
   * asleep.
   */
  private void adaptSpin(long idleNanos) {
    spinNanos =
        Math.clamp(
            idleNanos < MOST_SPIN_NANOS ? 2 * spinNanos : spinNanos / 2,
            LEAST_SPIN_NANOS,
            MOST_SPIN_NANOS);
  }

  private void goOn() {
    asleep = active.isEmpty();
    if (loop.isShuttingDown()) {
      // The loop calls shutDown only once it has no tasks, so a busy channel must add no more.
      return;
    }
    if (active.isEmpty()) {
      scheduled.set(false);
      if (!woken.isEmpty()) {
        schedule();
      }
    } else {
      // A loop runs tasks until there are none, so a plain one would keep it from its sockets.
      var _ = loop.schedule(this, 0, TimeUnit.NANOSECONDS);
    }
  }

  private boolean loopHasTasks() {
    return !(loop instanceof SingleThreadEventExecutor executor) || executor.pendingTasks() > 0;
  }

  private void serveRound() {
    for (PolledQueuePair next = woken.poll(); next != null; next = woken.poll()) {
      activate(next);
    }
    for (int left = Math.min(active.size(), MOST_PER_ROUND);
        left > 0 && !active.isEmpty();
        left--) {
      PolledQueuePair queuePair = active.remove();
      active.add(queuePair);
      boolean worked = queuePair.serve();
      long now = queuePair.lastPoll;
      if (!queuePair.isPolled) {
        continue;
      }
      if (worked || queuePair.hasWork) {
        lastWork = device.clockNanos();
        queuePair.lastWork = lastWork;
      }
      boolean spins =
          queuePair.failure() == null
              && active.size() <= MOST_SPINNING
              && now - queuePair.lastWork <= spinNanos;
      if (!spins && !queuePair.hasWork) {
        active.removeLastOccurrence(queuePair);
        queuePair.isPolled = false;
        queuePair.askForCallback();
      }
    }
  }

  /**
   * Closes the channels, as a loop does with its sockets. No kernel would deliver their last bytes.
   */
  private void shutDown() {
    List.copyOf(attached).forEach(PolledQueuePair::closeOwner);
    long start = device.clockNanos();
    while (!attached.isEmpty()) {
      if (device.clockNanos() - start > SHUTDOWN_NANOS) {
        List.copyOf(attached).forEach(PolledQueuePair::destroy);
      }
      List.copyOf(attached).forEach(PolledQueuePair::serve);
    }
    forget.run();
  }
}
