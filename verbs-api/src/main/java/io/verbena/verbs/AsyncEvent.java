package io.verbena.verbs;

import java.util.Optional;

/** Something that happened to an object, and that no work request is there to report. */
public interface AsyncEvent {
  /** The kinds of event. */
  enum Type {
    /** A queue pair in RTR received its first request. */
    COMMUNICATION_ESTABLISHED,
    /** A peer's invalid request put a queue pair in ERROR. */
    QP_REQUEST_ERROR,
    /** A peer's access violation put a queue pair in ERROR. */
    QP_ACCESS_ERROR,
    /** A queue pair went to ERROR because its completions cannot be delivered. */
    QP_FATAL,
    /**
     * A queue pair in SQD has finished what it had started. See {@link Attribute#NOTIFY_DRAINED}.
     */
    SQ_DRAINED,
    /** A queue pair on a shared receive queue is in ERROR, and will take nothing more from it. */
    LAST_WQE_REACHED,
    /** A shared receive queue has fallen below its limit. */
    SRQ_LIMIT_REACHED,
    /** A completion queue overran. */
    CQ_ERROR,
    /** The device stopped working, and has to be closed. */
    DEVICE_FATAL,
    /** A port became active. */
    PORT_ACTIVE,
    /** An active port lost its link, or its last address. */
    PORT_ERROR,
    LID_CHANGE,
    PKEY_CHANGE,
    GID_CHANGE,
    /** Another subnet manager is the master. */
    SM_CHANGE,
    /** The subnet manager asks that groups be joined, and services be registered, again. */
    CLIENT_REREGISTER
  }

  Type type();

  Optional<QueuePair> queuePair();

  Optional<CompletionQueue> completionQueue();

  Optional<SharedReceiveQueue> sharedReceiveQueue();

  /** What happened, in a sentence. */
  String explanation();
}
