package io.verbena.conformance.control;

/** The first word of a message. Each request gets one OK or REFUSED. */
public enum TesterCommand {
  HELLO,
  /** Replaces the queue pair, its queues and its regions with new ones, and resets the memory. */
  OPEN,
  POST_RECEIVE,
  POST_SEND,
  /** Posts the bind of a type 2 window. */
  BIND_WINDOW,
  DEREGISTER,
  AWAIT_COMPLETION,
  AWAIT_EVENT,
  QUERY_STATE,
  READ_MEMORY,
  OK,
  REFUSED
}
