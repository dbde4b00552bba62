package io.verbena.verbs;

/** What a device can hold at most. A verb that would pass a limit is refused. */
public enum Limit {
  PROTECTION_DOMAINS,
  XRC_DOMAINS,
  MEMORY_REGIONS,
  MEMORY_WINDOWS,
  SHARED_RECEIVE_QUEUES,
  MULTICAST_GROUPS,
  /** The queue pairs attached to one group. */
  MULTICAST_GROUP_MEMBERS,
  MAD_AGENTS,
  /** The data of one RMPP transfer. */
  RMPP_TRANSFER_BYTES,
  /** The management messages that are being put together, or wait for their agent to take them. */
  PENDING_MADS,
  /** The memory of those messages. */
  PENDING_MAD_BYTES,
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
  /** The requests that wait, on one listener, for the program to answer. */
  LISTENER_BACKLOG,
  /** The same on all listeners together: this many connection requests, and as many look-ups. */
  PENDING_CONNECTION_REQUESTS,
  /** The asynchronous events that wait to be taken. Past this, the oldest is dropped. */
  PENDING_EVENTS
}
