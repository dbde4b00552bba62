package io.verbena.shim.ring;

import io.verbena.linux.StructValue;
import io.verbena.queue.Cqe;
import io.verbena.shim.program.LibraryRequest;
import org.jspecify.annotations.Nullable;

/** The ring that a program polls. */
public interface CompletionRing {
  /**
   * What a program has asked for.
   *
   * @param noticeMissed looks again whether the queue owes its channel a notice; null with no
   *     channel
   */
  record Shape(int handle, int entries, boolean ignoresOverrun, @Nullable Runnable noticeMissed) {}

  /** False if the ring is full. */
  boolean add(Cqe completion);

  /** Whether the queue is armed for the completion that was just added. If so, it no longer is. */
  boolean disarm(boolean urgent);

  /** The same for completions that were there before the arming. */
  boolean disarmForMissed();

  int size();

  int capacity();

  /** Keeps the completions that wait. */
  void resize(int entries, LibraryRequest request);

  /** From now on each completion has its time. */
  void stampCompletions();

  StructValue response();

  void close();
}
