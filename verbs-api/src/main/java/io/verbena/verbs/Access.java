package io.verbena.verbs;

/** A right to a memory region. The remote ones must also be granted by the queue pair. */
public enum Access {
  /** Lets the device write here: receives, and the results of READs and atomics. */
  LOCAL_WRITE,
  REMOTE_WRITE,
  REMOTE_READ,
  REMOTE_ATOMIC,
  /** Lets windows be bound to the region. */
  BIND_WINDOW,
  /** Makes requests name the first byte of the region, or type 2 window, as address 0. */
  ZERO_BASED,
  /** Lets the peer FLUSH for global visibility. */
  FLUSH_GLOBAL,
  /** Lets the peer FLUSH for persistence. The memory must be a mapped file. */
  FLUSH_PERSISTENT,
  /** Leaves the pages unpinned, to be faulted in as requests reach them. */
  ON_DEMAND
}
