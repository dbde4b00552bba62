package io.verbena.device;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Refusal;
import io.verbena.queue.CompletionSink;
import io.verbena.queue.Cqe;
import io.verbena.queue.Ring;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.WorkCompletion;
import io.verbena.wait.Scheduler;
import io.verbena.wait.Signal;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** A completion queue. It has a lock of its own, so that a poll need not enter the engine. */
final class SoftCompletionQueue implements CompletionQueue, CompletionSink {
  private final SoftDevice device;
  private final Ring<Cqe> ring;
  private final Signal signal = new Signal();
  private final BooleanSupplier ready = this::isReady;

  private volatile boolean any;
  private volatile boolean overrun;
  private volatile boolean closed;
  private int users;

  SoftCompletionQueue(SoftDevice device, int entries) {
    this.device = device;
    this.ring = new Ring<>(entries, Cqe::new);
  }

  @Override
  public boolean push(Cqe completion) {
    synchronized (ring) {
      if (overrun || ring.free() == 0) {
        reportOverrun();
        return false;
      }
      ring.add().copyOf(completion);
      if (any) {
        return true;
      }
      any = true;
    }
    signal.raise();
    return true;
  }

  private void reportOverrun() {
    if (!overrun) {
      overrun = true;
      device.events.add(AsyncEvent.Type.CQ_ERROR, this, explainOverrun());
    }
  }

  private String explainOverrun() {
    return ("A completion queue of %d entries has overrun, and completions were lost. Make it as"
            + " large as all the work queues that use it.")
        .formatted(ring.capacity());
  }

  @Override
  public int capacity() {
    return ring.capacity();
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
      device.driver.poll();
    }
    return any;
  }

  private boolean take(WorkCompletion into) {
    if (ring.size() == 0) {
      return false;
    }
    ((Cqe) requireNonNull(into)).copyOf(ring.remove());
    if (ring.size() == 0) {
      any = false;
    }
    return true;
  }

  @Override
  public boolean await(Duration timeout) throws InterruptedException {
    device.driver.awaitCompletion(signal, ready, Scheduler.nanos(timeout));
    boolean found = any;
    if (!found) {
      checkAlive();
    }
    return found || any;
  }

  private boolean isReady() {
    return any || overrun || closed || !device.isUsable();
  }

  /** What was pushed before the end is still handed out. */
  private void checkAlive() {
    if (isReady() && !any) {
      checkOpen();
      device.checkUsable();
      if (overrun) {
        throw Refusal.closed(explainOverrun());
      }
    }
  }

  void checkOpen() {
    if (closed) {
      throw Refusal.closed("The completion queue is closed.");
    }
  }

  void wake() {
    signal.raise();
  }

  boolean belongsTo(SoftDevice owner) {
    return device.equals(owner);
  }

  void addUsers(int change) {
    users += change;
  }

  @Override
  public void close() {
    device.always(
        () -> {
          if (users > 0 && device.isUsable()) {
            throw Refusal.busy(
                "The completion queue still serves %d work queues. Close their queue pairs first."
                    .formatted(users));
          }
          if (device.completionQueues.remove(this)) {
            closed = true;
            device.completionQueueQuota.giveBack();
            wake();
          }
        });
  }
}
