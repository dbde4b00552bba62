package io.verbena.queue;

import org.jspecify.annotations.Nullable;

/** The send requests that are posted and not yet complete, as the engine sees them. */
public interface SendQueue {
  /** The request {@code index} places behind the oldest, or null if there are not so many. */
  @Nullable SendWqe peek(int index);

  /** Forgets the oldest request. */
  void retire();

  /** Counts the requests that have left the queue, and whose completions are not yet polled. */
  UnpolledSlots unpolled();
}
