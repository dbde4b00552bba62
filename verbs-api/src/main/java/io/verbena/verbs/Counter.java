package io.verbena.verbs;

/** What a device counts. Every packet that it drops is counted under one of the DROPPED names. */
public enum Counter {
  PACKETS_SENT,
  /** From BTH to ICRC. */
  BYTES_SENT,
  PACKETS_RECEIVED,
  /** From BTH to ICRC. */
  BYTES_RECEIVED,
  /** Requests and READ responses that were sent again. */
  RETRANSMITTED_PACKETS,
  ACK_TIMEOUTS,
  /** How many times from a request to its acknowledgement were measured. */
  ROUND_TRIPS,
  /** Their sum. */
  ROUND_TRIP_NANOS,
  /** Requests that arrived again, and were answered but not executed. */
  DUPLICATE_REQUESTS,
  SEQUENCE_NAKS_SENT,
  SEQUENCE_NAKS_RECEIVED,
  RNR_NAKS_SENT,
  RNR_NAKS_RECEIVED,
  /** Invalid request, remote access and remote operational NAKs. */
  ERROR_NAKS_SENT,
  ERROR_NAKS_RECEIVED,
  /** With selective repeat: packets that came after a lost one, and were kept for their turn. */
  HELD_PACKETS,
  /** Acknowledgements that also named held packets, answered a probe, or returned telemetry. */
  REPORTS_SENT,
  /** Requests for a report, by which a lost tail is found before the ACK timeout. */
  PROBES_SENT,
  /** Packets with data that a switch had marked as congested (ECN). */
  MARKED_PACKETS,
  CNPS_SENT,
  /** Congestion notifications that the algorithm in force took. */
  CNPS_RECEIVED,
  /** Queue pairs whose peer, asked for its extensions, answered as a Verbena. */
  PEERS_VERBENA,
  /** Those whose peer refused the question. */
  PEERS_STANDARD,
  /** Those whose peer never answered, and counts as a standard one. */
  PEERS_SILENT,
  /** Queue pairs that then settled on this congestion control. */
  CHOSE_DCQCN,
  CHOSE_TIMELY,
  CHOSE_HPCC,
  /** One of the program's own. */
  CHOSE_OTHER,
  CHOSE_NONE,
  /** Packets that the operating system refused to send. */
  SEND_ERRORS,
  /** Asynchronous events that were dropped because nobody took them. */
  EVENTS_LOST,
  /** Shorter than the headers of its opcode. */
  DROPPED_TRUNCATED,
  /** Not whole words, longer than any packet, or with a payload that its opcode cannot have. */
  DROPPED_BAD_LENGTH,
  DROPPED_BAD_ICRC,
  DROPPED_BAD_VERSION,
  DROPPED_UNKNOWN_OPCODE,
  DROPPED_UNKNOWN_QP,
  /** For a queue pair of another transport service. */
  DROPPED_WRONG_SERVICE,
  /** For a queue pair whose state does not take it. */
  DROPPED_WRONG_STATE,
  /** For a connected queue pair, but not from its peer; or from an address that cannot be. */
  DROPPED_WRONG_PEER,
  DROPPED_BAD_PKEY,
  DROPPED_BAD_QKEY,
  /** A request or response that came after a lost packet. */
  DROPPED_OUT_OF_SEQUENCE,
  /** A response to a request that is not outstanding. */
  DROPPED_STALE_RESPONSE,
  /** A REPORT that cannot be true, such as one that names a packet which was never sent. */
  DROPPED_BAD_REPORT,
  /** A UC or UD message for which no receive was posted. */
  DROPPED_NO_RECEIVE,
  /** A UC or UD message that was longer than its receive, which is kept for the next. */
  DROPPED_RECEIVE_TOO_SHORT,
  /** A UC packet for which RC would send an invalid request NAK. */
  DROPPED_INVALID_REQUEST,
  /** A UC WRITE with a wrong key, range or right. */
  DROPPED_ACCESS_VIOLATION,
  /** For a queue pair whose event loop is too far behind. */
  DROPPED_LOOP_BACKLOG,
  /** A congestion notification for no queue pair of its sender's, or for one that uses no ECN. */
  DROPPED_CONGESTION_NOTIFICATION,
  /**
   * A management datagram that is malformed, for no agent, transaction or connection, or past a
   * limit.
   */
  DROPPED_MAD,
  /** A UC or UD message for memory that was not resident, and is being paged in. */
  DROPPED_PAGE_FAULT
}
