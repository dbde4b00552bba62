package io.verbena.nic.backend;

import io.verbena.linux.NativeCalls;
import io.verbena.loop.ThreadParking;
import io.verbena.nic.abi.IbvStructs;
import io.verbena.wait.OneShotCallback;
import io.verbena.wait.WaitQueue;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * How threads wait on a completion queue: they poll briefly, and then sleep while the device's
 * thread watches for the card's event. Guarded by the queue's lock.
 */
final class CompletionNotifier {
  private static final long SPIN_NANOS = 50_000;
  private static final long YIELD_AFTER_NANOS = 5_000;

  private final CardCompletionQueue queue;
  private final MemorySegment verb;
  private final AtomicBoolean spinning = new AtomicBoolean();
  private final OneShotCallback callback = new OneShotCallback();
  private int sleepers;
  private int solicitedSleepers;

  /** Whether there has been an event, perhaps for a solicited receive, that no wait has seen. */
  private boolean unexplained;

  CompletionNotifier(CardCompletionQueue queue) {
    this.queue = queue;
    verb = queue.device.card.verb(IbvStructs.Context.REQ_NOTIFY_CQ);
    arm();
  }

  boolean hasSleepers() {
    return sleepers > 0 || callback.isArmed();
  }

  void notifyOnce(Runnable action) {
    synchronized (queue) {
      callback.arm(action);
      arm();
      queue.drain();
    }
  }

  /** The queue has a completion, or has ended. */
  void onReady() {
    callback.fire();
  }

  /** Waits for something that a completion brings about. */
  boolean await(WaitQueue signal, BooleanSupplier done, long nanos) throws InterruptedException {
    long start = System.nanoTime();
    if (spin(done, start, Math.min(nanos, SPIN_NANOS))) {
      return true;
    }
    synchronized (queue) {
      sleepers++;
      arm();
      queue.drain();
    }
    try {
      return ThreadParking.park(signal, done, nanos - (System.nanoTime() - start));
    } finally {
      synchronized (queue) {
        sleepers--;
      }
    }
  }

  boolean awaitSolicited(WaitQueue signal, BooleanSupplier done, long nanos)
      throws InterruptedException {
    synchronized (queue) {
      solicitedSleepers++;
      if (unexplained) {
        findSolicited();
      }
    }
    try {
      return ThreadParking.park(signal, done, nanos);
    } finally {
      synchronized (queue) {
        solicitedSleepers--;
      }
    }
  }

  /** Only one waiting thread at a time calls this method. */
  @SuppressWarnings("ThreadPriorityCheck")
  private boolean spin(BooleanSupplier done, long start, long nanos) {
    if (spinning.getAndSet(true)) {
      return false;
    }
    try {
      for (long spent = 0;
          !done.getAsBoolean() && spent <= nanos;
          spent = System.nanoTime() - start) {
        if (spent > YIELD_AFTER_NANOS) {
          Thread.yield();
        }
        queue.drain();
      }
      return done.getAsBoolean();
    } finally {
      spinning.set(false);
    }
  }

  /** With nobody asleep, the card is to report only errors and solicited receives. */
  private void arm() {
    if (!queue.isClosed()) {
      NativeCalls.bare(verb, queue.pointer, hasSleepers() ? 0 : 1, 0, 0, 0);
    }
  }

  void onEvent() {
    synchronized (queue) {
      unexplained = true;
      if (solicitedSleepers > 0) {
        findSolicited();
      } else if (hasSleepers() || queue.isOfConnection()) {
        arm();
        queue.drain();
      }
    }
  }

  private void findSolicited() {
    unexplained = false;
    arm();
    queue.suspectReceives();
  }
}
