package io.verbena.trace.explain;

import io.verbena.packet.header.Header;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Syndrome;

/**
 * What is remembered of a response. One with no AETH counts as an ACK.
 *
 * @param holds whether it is a REPORT of packets that are held behind a missing one
 */
record Response(long frame, Operation operation, int psn, int syndrome, boolean holds) {
  static Response of(long frame, Packet packet) {
    int syndrome = packet.opcode().has(Header.AETH) ? packet.aeth().syndrome() : Syndrome.ACK;
    boolean holds = packet.operation() == Operation.REPORT && packet.payloadLength() > 0;
    return new Response(frame, packet.operation(), packet.bth().psn(), syndrome, holds);
  }

  boolean isNak() {
    return Syndrome.kind(syndrome) != Syndrome.ACK;
  }

  boolean isRnrNak() {
    return Syndrome.kind(syndrome) == Syndrome.RNR_NAK;
  }

  /** The PSN that the responder wants next. */
  int expected() {
    return isNak() ? psn : Psn.add(psn, 1);
  }
}
