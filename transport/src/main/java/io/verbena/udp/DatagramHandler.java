package io.verbena.udp;

import io.verbena.link.InboundPacket;
import io.verbena.link.RoceFraming;

/** Takes a received datagram, whose origin {@code arrival} has been told. */
interface DatagramHandler {
  void accept(InboundPacket arrival, RoceFraming framing, int offset, int length, int packetLength);
}
