package io.verbena.verbs;

import java.time.Duration;

/**
 * Where finished work requests are reported, in order for each work queue.
 *
 * <p>A thread that polls or waits also moves the device's packets, so a busy program needs no
 * hand-off to another thread. Polling an empty queue yields the core now and then, and may wait
 * while the device's own thread finishes a step.
 */
public interface CompletionQueue extends AutoCloseable {
  int capacity();

  /**
   * Takes the oldest completion, if there is one. Does not block or allocate.
   *
   * @throws VerbsException if the queue is closed, or has overrun and is now empty
   */
  boolean poll(WorkCompletion into);

  /** Takes as many completions as there are and fit, and returns how many. */
  int poll(WorkCompletion[] into);

  /**
   * Waits until there is a completion to poll: spins briefly, then blocks. False on timeout.
   * Another thread may still poll it first.
   */
  boolean await(Duration timeout) throws InterruptedException;

  /**
   * Waits until the queue holds a solicited receive or an error; others do not end the wait. False
   * on timeout.
   */
  boolean awaitSolicited(Duration timeout) throws InterruptedException;

  /** Changes the capacity, to no less than what the queue holds. Nothing is lost or reordered. */
  void resize(int entries);

  /**
   * Destroys the queue.
   *
   * @throws VerbsException if a queue pair still uses it
   */
  @Override
  void close();
}
