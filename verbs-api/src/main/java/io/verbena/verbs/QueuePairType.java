package io.verbena.verbs;

/** The transport service of a queue pair. */
public enum QueuePairType {
  /** Reliable connection: every operation, each once and in order. */
  RC,
  /** Unreliable connection: SEND and WRITE. A message that loses a packet is dropped whole. */
  UC,
  /** Unreliable datagram: SENDs of one packet, to anyone. */
  UD,
  /** The sending end of an extended reliable connection. Each request names a shared queue. */
  XRC_SEND,
  /** The receiving end of an extended reliable connection. It takes no work requests. */
  XRC_RECEIVE
}
