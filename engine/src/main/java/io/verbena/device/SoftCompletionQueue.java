package io.verbena.device;

import io.verbena.queue.CompletionSink;
import io.verbena.queue.Cqe;
import io.verbena.verbs.Limit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A completion queue: its lifetime, and what happens when it overruns. A subclass is the storage
 * that its program polls: {@link HeapCompletionQueue} for Java, and a ring in shared memory for C.
 */
public abstract class SoftCompletionQueue implements CompletionSink, SameDeviceCheck.Owned {
  final ReferenceCount references;
  private final SoftDevice device;
  private final AtomicBoolean overrun = new AtomicBoolean();

  /** Called inside the first engine. */
  protected SoftCompletionQueue(SoftDevice device) {
    this.device = device;
    references =
        new ReferenceCount(
            device,
            Limit.COMPLETION_QUEUES,
            "completion queue",
            "work queues of queue pairs or shared queues");
  }

  /** Stores a copy of a completion, and releases it when the program has it. False if full. */
  protected abstract boolean add(Cqe completion);

  public abstract int capacity();

  /** Raises the event of an overrun, once. */
  protected abstract void onOverrun(String explanation);

  /** Called once, inside the first engine, when the queue closes. */
  void release() {}

  @Override
  public final boolean push(Cqe completion) {
    if (!overrun.get() && add(completion)) {
      return true;
    }
    completion.release();
    if (!overrun.getAndSet(true)) {
      onOverrun(explainOverrun());
    }
    return false;
  }

  final boolean hasOverrun() {
    return overrun.get();
  }

  final String explainOverrun() {
    return "A completion queue of %d entries has overrun, and completions were lost. Make it as large as all the work queues that use it."
        .formatted(capacity());
  }

  @Override
  public final SoftDevice device() {
    return device;
  }

  public final void close() {
    references.close(this::release);
  }
}
