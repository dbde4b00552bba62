package io.verbena.verbs;

/** How a work request ended. Anything but SUCCESS means that its queue pair is in ERROR or SQE. */
public enum CompletionStatus {
  SUCCESS,
  /** A message was longer than the receive, or than the largest message. */
  LOCAL_LENGTH_ERROR,
  /** The queue pair's attributes do not allow the request. */
  LOCAL_QP_OPERATION_ERROR,
  /** A scatter or gather entry is not in a region that the request may use. */
  LOCAL_PROTECTION_ERROR,
  /** The request was outstanding, or was posted, when the queue pair was in ERROR. */
  FLUSHED,
  /** A window could not be bound. */
  WINDOW_BIND_ERROR,
  /** The peer answered with the wrong kind or length of response. */
  BAD_RESPONSE,
  /** The peer does not allow the operation, or the message did not fit its receive. */
  REMOTE_INVALID_REQUEST,
  /** The peer refused the key, the range or the right. */
  REMOTE_ACCESS_ERROR,
  /** The peer failed for a reason of its own. */
  REMOTE_OPERATION_ERROR,
  /** The peer stopped answering. */
  RETRY_EXCEEDED,
  /** The peer posted no receive in time. */
  RNR_RETRY_EXCEEDED
}
