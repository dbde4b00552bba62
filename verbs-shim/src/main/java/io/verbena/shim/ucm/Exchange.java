package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.EINVAL;

import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;

/** What an identifier has under way with a peer: a connection, or a look-up of a UD service. */
sealed interface Exchange permits Connection, Lookup, LookupAnswer {
  /** Takes a command that has a conn_param. */
  default void accept(Values command) {
    throw new Refused(EINVAL, "The identifier has no request to answer.");
  }

  default void reject(byte[] privateData) {
    throw new Refused(EINVAL, "The identifier has no request to answer.");
  }

  default void disconnect() {
    throw Refused.quietly(EINVAL);
  }

  default void onPeerHeard() {}

  /** The identifier is destroyed, and wants no more events. */
  void close();
}
