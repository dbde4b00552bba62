package io.verbena.shim.ucm;

import static java.util.Objects.requireNonNull;

import io.verbena.cm.SidrService;
import io.verbena.linux.StructValue;
import io.verbena.verbs.DatagramService;

/** rdma_connect on a UD identifier: asks the peer for its queue pair. */
final class UcmSidrRequest implements UcmExchange {

  private final UcmId id;
  private final SidrService.Query query;

  UcmSidrRequest(UcmService cm, UcmId id, StructValue command) {

    this.id = id;
    SidrService sidr = cm.device.connections().sidr();
    query =
        sidr.ask(
            id.path(),
            id.resolved().pkeyIndex(),
            id.ends(),
            UcmCommands.privateData(command, "conn_param."),
            cm.now() + UcmConnection.ANSWER_TIMEOUT_NANOS,
            this::onAnswer);
  }

  private void onAnswer() {

    DatagramService found = query.found();

    if (found != null) {
      id.report(
          UcmEvent.Type.ESTABLISHED,
          0,
          id.datagramParameters(
              found.path(), found.queuePairNumber(), found.qkey(), found.privateData()));
    } else {
      id.failToConnect(UcmEvent.Type.UNREACHABLE, requireNonNull(query.failure()));
    }
  }

  @Override
  public void close() {
    if (query.found() == null && query.failure() == null) {
      query.giveUp("the identifier was destroyed.");
    }
  }
}
