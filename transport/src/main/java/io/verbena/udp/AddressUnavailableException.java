package io.verbena.udp;

import java.net.BindException;

/** The host lists an address, but will not bind it. */
final class AddressUnavailableException extends BindException {
  AddressUnavailableException(String message) {
    super(message);
  }
}
