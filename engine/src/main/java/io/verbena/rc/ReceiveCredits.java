package io.verbena.rc;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.queue.SendWqe;

/**
 * End-to-end flow control: which requests the peer is known to have receives for. One that it may
 * not have a receive for is "limited", and is sent alone to find out.
 */
final class ReceiveCredits {
  private long posted;
  private long used;
  private long limit;

  /** Numbers a request as it starts. */
  void admit(SendWqe wqe) {
    wqe.receivesBefore = posted;
    posted += wqe.usesReceive() ? 1 : 0;
  }

  void completed(SendWqe wqe) {
    used += wqe.usesReceive() ? 1 : 0;
  }

  /**
   * Takes the count of an ACK that covers all completed requests.
   *
   * @param sendInProgress whether it also covers part of a SEND, which then has its receive
   */
  void advertised(int credits, boolean sendInProgress) {
    limit =
        credits == AethSyndrome.NO_CREDITS
            ? Long.MAX_VALUE
            : used + credits + (sendInProgress ? 1 : 0);
  }

  boolean limits(SendWqe wqe) {
    return wqe.usesReceive() && wqe.receivesBefore >= limit;
  }
}
