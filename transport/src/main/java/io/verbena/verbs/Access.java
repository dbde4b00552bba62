package io.verbena.verbs;

/** A right to a memory region. The remote ones must also be granted by the queue pair. */
public enum Access {
  /** Lets the device write here: receives, and the results of READs and atomics. */
  LOCAL_WRITE,
  REMOTE_WRITE,
  REMOTE_READ,
  REMOTE_ATOMIC
}
