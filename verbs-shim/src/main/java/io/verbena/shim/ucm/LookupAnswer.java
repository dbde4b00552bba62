package io.verbena.shim.ucm;

import io.verbena.cm.Lookups;
import io.verbena.shim.abi.Values;
import io.verbena.verbs.QueuePair;

/** A peer's look-up that came to a listening UD identifier. */
record LookupAnswer(Lookups.Request request) implements Exchange {
  @Override
  public void accept(Values command) {
    request.accept(
        command.getInt("conn_param.qp_num") & QueuePair.MULTICAST,
        Identifier.UDP_QKEY,
        Commands.privateData(command, "conn_param."));
  }

  @Override
  public void reject(byte[] privateData) {
    request.reject(privateData);
  }

  @Override
  public void close() {
    if (!request.isAnswered()) {
      request.reject(new byte[0]);
    }
  }
}
