package io.verbena.verbs;

/** What a device can hold at most. A verb that would pass a limit is refused. */
public enum Limit {
  PROTECTION_DOMAINS,
  MEMORY_REGIONS,
  COMPLETION_QUEUES,
  COMPLETION_QUEUE_ENTRIES,
  QUEUE_PAIRS,
  /** The depth of one send or receive queue. */
  WORK_REQUESTS,
  /** The scatter or gather entries of one work request. */
  SCATTER_GATHER_ENTRIES,
  INLINE_BYTES,
  MESSAGE_BYTES,
  /** The READs and atomics outstanding on one queue pair, in each direction. */
  READS_AND_ATOMICS,
  /** The connection requests that wait, on all listeners together, for the program to answer. */
  PENDING_CONNECTION_REQUESTS,
  /** The asynchronous events that wait to be taken. Past this, the oldest is dropped. */
  PENDING_EVENTS
}
