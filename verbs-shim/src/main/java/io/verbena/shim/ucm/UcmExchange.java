package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;

/** What an identifier has in progress with a peer: a connection, or a look-up of a UD service. */
sealed interface UcmExchange permits UcmConnection, UcmSidrRequest, UcmSidrReply {
  /** Takes a command that has a conn_param. */
  default void accept(StructValue command) {
    throw new ErrnoException(EINVAL, "The identifier has no request to answer.");
  }

  default void reject(byte[] privateData) {
    throw new ErrnoException(EINVAL, "The identifier has no request to answer.");
  }

  default void disconnect() {
    throw ErrnoException.quietly(EINVAL);
  }

  default void onPeerHeard() {}

  /** The identifier is destroyed, and wants no more events. */
  void close();
}
