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
  /** Send queue drain: what has started finishes, and nothing new starts until RTS again. */
  SQD,
  /** Send queue error, on UC and UD: sends are flushed until RTS again, and receives go on. */
  SQE,
  /** All work completes as {@link CompletionStatus#FLUSHED}. */
  ERROR
}
