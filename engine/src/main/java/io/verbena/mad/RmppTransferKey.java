package io.verbena.mad;

import io.verbena.link.Route;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.Rmpp;

/** What tells one RMPP transfer from another: the peer, the transaction, and the direction. */
record RmppTransferKey(
    Route.FarEnd peer, long transactionId, int managementClass, boolean response) {
  static RmppTransferKey of(Mad mad, MadAddress peer) {
    return new RmppTransferKey(
        peer.route().farEnd(),
        mad.getLong(Mad.TRANSACTION_ID),
        mad.get(Mad.MGMT_CLASS),
        (mad.get(Mad.METHOD) & Mad.RESPONSE) != 0);
  }

  /** An ACK, STOP or ABORT carries its transfer's method with the response bit flipped. */
  RmppTransferKey reversed() {
    return new RmppTransferKey(peer, transactionId, managementClass, !response);
  }

  /** An RMPP packet with no data, and the headers of {@code like}. */
  static Mad control(Mad like, boolean reverse, int type, int status) {
    return like.copy()
        .set(AssembledMad.dataField(like), new byte[0])
        .set(Mad.range(Mad.HEADER_LENGTH, Rmpp.END), new byte[0])
        .set(Mad.METHOD, like.get(Mad.METHOD) ^ (reverse ? Mad.RESPONSE : 0))
        .set(Rmpp.VERSION, Rmpp.CURRENT_VERSION)
        .set(Rmpp.TYPE, type)
        .set(Rmpp.RESPONSE_TIME, Rmpp.NO_RESPONSE_TIME)
        .set(Rmpp.ACTIVE, 1)
        .set(Rmpp.STATUS, status);
  }
}
