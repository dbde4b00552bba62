package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.ETIMEDOUT;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.SidrService;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.RejectedException;
import java.net.ConnectException;

/** rdma_connect on a UD identifier: asks the peer for its queue pair. */
final class UcmSidrRequest implements UcmExchange {
  private final UcmService cm;
  private final UcmId id;
  private final SidrService.Query query;
  private boolean over;

  UcmSidrRequest(UcmService cm, UcmId id, StructValue command) {
    this.cm = cm;
    this.id = id;
    query =
        cm.adapter
            .device()
            .connections()
            .sidr()
            .ask(
                id.path(),
                id.way().pkeyIndex(),
                id.ends(),
                UcmCommands.privateData(command, "conn_param."),
                cm.now() + UcmConnection.PATIENCE_NANOS,
                this::onAnswer);
  }

  private void onAnswer() {
    over = true;
    DatagramService found = query.found();
    ConnectException failure = query.failure();
    if (found != null) {
      id.report(
          UcmEvent.Type.ESTABLISHED,
          0,
          cm.datagramParameters(
              found.path(), found.queuePairNumber(), found.qkey(), found.privateData()));
    } else if (failure instanceof RejectedException rejected) {
      id.fail(
          UcmEvent.Type.UNREACHABLE,
          rejected.reason(),
          UcmEvent.withPrivateData(UcmAbi.UD_PARAM, rejected.privateData()),
          rejected);
    } else {
      id.fail(
          UcmEvent.Type.UNREACHABLE, -ETIMEDOUT, UcmAbi.UD_PARAM.create(), requireNonNull(failure));
    }
  }

  @Override
  public void close() {
    if (!over) {
      query.giveUp("the identifier was destroyed.");
    }
  }
}
