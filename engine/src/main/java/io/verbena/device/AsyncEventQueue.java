package io.verbena.device;

import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.wait.ThreadScheduler;
import io.verbena.wait.WaitQueue;
import java.util.ArrayDeque;
import java.util.Optional;

/** The asynchronous events that wait to be taken. */
public final class AsyncEventQueue {
  private record Event(
      Type type,
      Optional<QueuePair> queuePair,
      Optional<CompletionQueue> completionQueue,
      Optional<SharedReceiveQueue> sharedReceiveQueue,
      String explanation)
      implements AsyncEvent {}

  private final ArrayDeque<AsyncEvent> queue = new ArrayDeque<>();
  private final WaitQueue signal = new WaitQueue();
  private long lost;
  private volatile boolean any;
  private volatile boolean closed;

  public synchronized long lost() {
    return lost;
  }

  /** Adds an event about a queue pair, a completion queue, a shared queue, or else the device. */
  public synchronized void add(AsyncEvent.Type type, Object subject, String explanation) {
    if (queue.size() == DeviceLimits.of(Limit.PENDING_EVENTS)) {
      queue.removeFirst();
      lost++;
    }
    queue.add(
        new Event(
            type,
            subject instanceof QueuePair qp ? Optional.of(qp) : Optional.empty(),
            subject instanceof CompletionQueue cq ? Optional.of(cq) : Optional.empty(),
            subject instanceof SharedReceiveQueue srq ? Optional.of(srq) : Optional.empty(),
            explanation));
    any = true;
    signal.wakeAll();
  }

  public Optional<AsyncEvent> next(ThreadScheduler scheduler, long nanos)
      throws InterruptedException {
    long start = scheduler.now();
    while (scheduler.await(signal, () -> any || closed, nanos - (scheduler.now() - start))) {
      synchronized (this) {
        AsyncEvent event = queue.poll();
        any = !queue.isEmpty();
        if (event != null) {
          return Optional.of(event);
        }
      }
      if (closed) {
        throw VerbsErrors.closed("The device is closed.");
      }
    }
    return Optional.empty();
  }

  public void close() {
    closed = true;
    signal.wakeAll();
  }
}
