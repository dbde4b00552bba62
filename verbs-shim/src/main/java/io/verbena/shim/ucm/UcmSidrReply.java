package io.verbena.shim.ucm;

import io.verbena.cm.SidrService;
import io.verbena.linux.StructValue;
import io.verbena.verbs.QueuePair;

/** Answers a peer's look-up that came to a listening UD identifier. */
record UcmSidrReply(SidrService.Request request) implements UcmExchange {
  @Override
  public void accept(StructValue command) {
    request.accept(
        command.getInt("conn_param.qp_num") & QueuePair.MULTICAST,
        UcmId.UDP_QKEY,
        UcmCommands.privateData(command, "conn_param."));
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
