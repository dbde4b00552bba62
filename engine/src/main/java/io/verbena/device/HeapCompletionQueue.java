package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.queue.Cqe;
import io.verbena.queue.EntryRing;
import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.WorkCompletion;
import io.verbena.wait.OneShotCallback;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** A Java program's completion queue. It has a lock of its own, so a poll needs no engine's. */
final class HeapCompletionQueue extends SoftCompletionQueue implements CompletionQueue {
  private final EntryRing<Cqe> ring;
  private final WaitQueue signal = new WaitQueue();
  private final OneShotCallback callback = new OneShotCallback();
  private final BooleanSupplier ready = this::isReady;
  private final BooleanSupplier urgentReady = this::isUrgentReady;

  private volatile boolean any;

  /** How many of the completions are solicited, or errors. Written under the lock. */
  private volatile int urgent;

  /**
   * The loop that a thread which polls works for: its queue pairs' if they have one, else the
   * first.
   */
  private volatile EngineDriver driver;

  private boolean hasQueuePairs;

  /** Called inside the first engine. */
  HeapCompletionQueue(SoftDevice device, int entries) {
    VerbsErrors.checkRange("entries", entries, 1, DeviceLimits.of(Limit.COMPLETION_QUEUE_ENTRIES));
    super(device);
    device.completionQueues.add(this);
    this.ring = new EntryRing<>(entries, Cqe::new);
    driver = device.driver;
  }

  /** A queue pair of this loop will use the queue. Called inside the first engine. */
  void filledBy(EngineDriver loop) {
    driver = !hasQueuePairs || loop.equals(driver) ? loop : device().driver;
    hasQueuePairs = true;
  }

  @Override
  protected boolean add(Cqe completion) {
    synchronized (ring) {
      if (ring.free() == 0) {
        return false;
      }
      ring.add().copyOf(completion);
      if (completion.isUrgent()) {
        addUrgent(1);
      } else if (any) {
        return true;
      }
      any = true;
    }
    wake();
    return true;
  }

  @Override
  protected void onOverrun(String explanation) {
    device().events.add(AsyncEvent.Type.CQ_ERROR, this, explanation);
    wake();
  }

  @Override
  public int capacity() {
    synchronized (ring) {
      return ring.capacity();
    }
  }

  @Override
  public void resize(int entries) {
    device().checkUsable();
    references.checkOpen();
    synchronized (ring) {
      long most = DeviceLimits.of(Limit.COMPLETION_QUEUE_ENTRIES);
      ring.resize(VerbsErrors.checkRange("entries", entries, Math.max(1, ring.size()), most));
    }
  }

  private void addUrgent(int change) {
    int now = urgent + change;
    urgent = now;
  }

  @Override
  public boolean poll(WorkCompletion into) {
    if (!lookForCompletions()) {
      return false;
    }
    synchronized (ring) {
      return take(into);
    }
  }

  @Override
  public int poll(WorkCompletion[] into) {
    int count = 0;
    if (lookForCompletions()) {
      synchronized (ring) {
        while (count < into.length && take(into[count])) {
          count++;
        }
      }
    }
    return count;
  }

  private boolean lookForCompletions() {
    if (!any) {
      checkAlive();
      driver.poll();
    }
    return any;
  }

  private boolean take(WorkCompletion into) {
    if (ring.size() == 0) {
      return false;
    }
    Cqe holder = (Cqe) requireNonNull(into);
    holder.copyOf(ring.remove());
    holder.release();
    if (holder.isUrgent()) {
      addUrgent(-1);
    }
    if (ring.size() == 0) {
      any = false;
    }
    return true;
  }

  @Override
  public boolean await(Duration timeout) throws InterruptedException {
    boolean found = await(ready, timeout);
    checkAlive();
    return found;
  }

  private boolean await(BooleanSupplier condition, Duration timeout) throws InterruptedException {
    EngineDriver own = driver;
    if (own.equals(device().driver)) {
      return own.awaitCompletion(signal, condition, ThreadScheduler.nanos(timeout));
    }
    // The first loop may receive for this one, so its thread must not count on a poller meanwhile.
    device().driver.addSleepers(1);
    try {
      return own.awaitCompletion(signal, condition, ThreadScheduler.nanos(timeout));
    } finally {
      device().driver.addSleepers(-1);
    }
  }

  @Override
  public boolean awaitSolicited(Duration timeout) throws InterruptedException {
    boolean found = await(urgentReady, timeout);
    if (urgent == 0 && hasEnded()) {
      throwEnd();
    }
    return found;
  }

  @Override
  public void notifyOnce(Runnable action) {
    callback.arm(action);
    if (isReady()) {
      callback.fire();
    } else {
      driver.stopPolling();
      device().driver.stopPolling();
    }
  }

  private boolean isReady() {
    return any || hasEnded();
  }

  private boolean isUrgentReady() {
    return urgent > 0 || hasEnded();
  }

  private boolean hasEnded() {
    return hasOverrun() || references.isClosed() || !device().isUsable();
  }

  /** What was pushed before the end is still handed out. */
  private void checkAlive() {
    if (hasEnded() && !any) {
      throwEnd();
    }
  }

  private void throwEnd() {
    references.checkOpen();
    device().checkUsable();
    throw VerbsErrors.closed(explainOverrun());
  }

  void wake() {
    signal.wakeAll();
    callback.fire();
  }

  @Override
  void release() {
    device().completionQueues.remove(this);
    wake();
  }
}
