package io.verbena.verbs;

/** The states of a queue pair. The way up is RESET, INIT, RTR, RTS. */
public enum QueuePairState {
  RESET,
  /** Receives can be posted. */
  INIT,
  /** Ready to receive. */
  RTR,
  /** Ready to send. */
  RTS,
  /** All work completes as {@link CompletionStatus#FLUSHED}. */
  ERROR
}
