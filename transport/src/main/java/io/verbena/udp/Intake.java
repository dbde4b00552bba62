package io.verbena.udp;

import io.verbena.link.Arrival;
import io.verbena.link.RoceFraming;

/** Takes a received datagram, whose origin {@code arrival} has been told. */
interface Intake {
  void accept(Arrival arrival, RoceFraming framing, int offset, int length, int packetLength);
}
