package io.verbena.trace.explain;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;

/**
 * What is remembered of a response. One with no AETH counts as an ACK.
 *
 * @param holds whether it is a REPORT of packets that are held behind a missing one
 */
record TracedResponse(long frame, Operation operation, int psn, int syndrome, boolean holds) {
  static TracedResponse of(long frame, Packet packet) {
    int syndrome =
        packet.opcode().has(ExtendedHeader.AETH) ? packet.aeth().syndrome() : AethSyndrome.ACK;
    boolean holds = packet.operation() == Operation.REPORT && packet.payloadLength() > 0;
    return new TracedResponse(frame, packet.operation(), packet.bth().psn(), syndrome, holds);
  }

  boolean isNak() {
    return AethSyndrome.kind(syndrome) != AethSyndrome.ACK;
  }

  boolean isRnrNak() {
    return AethSyndrome.kind(syndrome) == AethSyndrome.RNR_NAK;
  }

  /** The PSN that the responder wants next. */
  int expected() {
    return isNak() ? psn : Psn.add(psn, 1);
  }
}
