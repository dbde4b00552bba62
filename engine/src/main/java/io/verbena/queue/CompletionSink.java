package io.verbena.queue;

/** Where the engine reports finished work. */
public interface CompletionSink {
  /**
   * Takes a copy of a completion, and {@linkplain Cqe#release releases} it when the program has it.
   * False if it was lost because the queue has overrun.
   */
  boolean push(Cqe completion);
}
