package io.verbena.trace.explain;

import io.verbena.packet.header.Header;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Syndrome;

/** What is remembered of a response. One with no AETH counts as an ACK. */
record Response(long frame, Operation operation, int psn, int syndrome) {
  static Response of(long frame, Packet packet) {
    int syndrome = packet.opcode().has(Header.AETH) ? packet.aeth().syndrome() : Syndrome.ACK;
    return new Response(frame, packet.operation(), packet.bth().psn(), syndrome);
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
