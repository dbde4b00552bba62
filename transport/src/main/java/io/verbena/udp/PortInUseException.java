package io.verbena.udp;

import java.net.BindException;

/** Another socket holds the UDP port. */
public final class PortInUseException extends BindException {
  PortInUseException(String message) {
    super(message);
  }
}
