package io.verbena.qp;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;

/** Why a responder cannot carry out a request, and how that shows to the peer and the program. */
public enum ResponderFault {
  /** Nothing is wrong with the request: the peer is to try it again. */
  NO_RECEIVE(AethSyndrome.RNR_NAK, CompletionStatus.FLUSHED, AsyncEvent.Type.QP_FATAL),
  /** The same, since its memory is being paged in or written to storage. */
  NOT_READY(AethSyndrome.RNR_NAK, CompletionStatus.FLUSHED, AsyncEvent.Type.QP_FATAL),
  INVALID_REQUEST(
      AethSyndrome.NAK_INVALID_REQUEST,
      CompletionStatus.REMOTE_INVALID_REQUEST,
      AsyncEvent.Type.QP_REQUEST_ERROR),
  RECEIVE_TOO_SHORT(
      AethSyndrome.NAK_INVALID_REQUEST,
      CompletionStatus.LOCAL_LENGTH_ERROR,
      AsyncEvent.Type.QP_REQUEST_ERROR),
  ACCESS_VIOLATION(
      AethSyndrome.NAK_REMOTE_ACCESS,
      CompletionStatus.REMOTE_ACCESS_ERROR,
      AsyncEvent.Type.QP_ACCESS_ERROR),
  BAD_RECEIVE(
      AethSyndrome.NAK_REMOTE_OPERATIONAL,
      CompletionStatus.LOCAL_PROTECTION_ERROR,
      AsyncEvent.Type.QP_FATAL);

  private final int syndrome;
  private final CompletionStatus receiveStatus;
  private final AsyncEvent.Type event;

  ResponderFault(int syndrome, CompletionStatus receiveStatus, AsyncEvent.Type event) {
    this.syndrome = syndrome;
    this.receiveStatus = receiveStatus;
    this.event = event;
  }

  public int syndrome() {
    return syndrome;
  }

  /** Where UC, which sends no NAK, counts the packet that it drops. */
  public Counter drop() {
    return switch (this) {
      case NO_RECEIVE -> Counter.DROPPED_NO_RECEIVE;
      case NOT_READY -> Counter.DROPPED_PAGE_FAULT;
      case RECEIVE_TOO_SHORT -> Counter.DROPPED_RECEIVE_TOO_SHORT;
      case INVALID_REQUEST -> Counter.DROPPED_INVALID_REQUEST;
      case ACCESS_VIOLATION, BAD_RECEIVE -> Counter.DROPPED_ACCESS_VIOLATION;
    };
  }

  CompletionStatus receiveStatus() {
    return receiveStatus;
  }

  AsyncEvent.Type event() {
    return event;
  }

  /** This fault, with what happened. */
  public RejectedRequest because(String why) {
    return new RejectedRequest(this, why);
  }
}
