package io.verbena.conformance.control;

/** The ways in which a queue pair or a work request departs from the usual. */
public enum TesterFlag {
  SHARED_RECEIVES,
  /** The exposed region is in another protection domain than the queue pair. */
  FOREIGN_REGION,
  UNSIGNALLED,
  FENCED,
  SOLICITED,
  /** The request names its local memory by a key that opens nothing. */
  BAD_LKEY
}
