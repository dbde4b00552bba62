package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.ETIMEDOUT;
import static java.util.Objects.requireNonNull;

import io.verbena.cm.Lookups;
import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import io.verbena.verbs.DatagramService;
import io.verbena.verbs.RejectedException;
import java.net.ConnectException;

/** rdma_connect on a UD identifier: asks the peer for its queue pair. */
final class Lookup implements Exchange {
  private final RdmaCm cm;
  private final Identifier id;
  private final Lookups.Query query;
  private boolean over;

  Lookup(RdmaCm cm, Identifier id, Values command) {
    this.cm = cm;
    this.id = id;
    query =
        cm.adapter
            .host()
            .connections()
            .lookups()
            .ask(
                id.path(),
                id.way().pkeyIndex(),
                id.ends(),
                Commands.privateData(command, "conn_param."),
                cm.now() + Connection.PATIENCE_NANOS,
                this::onAnswer);
  }

  private void onAnswer() {
    over = true;
    DatagramService found = query.found();
    ConnectException failure = query.failure();
    if (found != null) {
      id.report(
          Event.Type.ESTABLISHED,
          0,
          cm.datagramParameters(
              found.path(), found.queuePairNumber(), found.qkey(), found.privateData()));
    } else if (failure instanceof RejectedException rejected) {
      id.fail(
          Event.Type.UNREACHABLE,
          rejected.reason(),
          Event.withPrivateData(Ucm.UD_PARAM, rejected.privateData()),
          rejected);
    } else {
      id.fail(Event.Type.UNREACHABLE, -ETIMEDOUT, Ucm.UD_PARAM.create(), requireNonNull(failure));
    }
  }

  @Override
  public void close() {
    if (!over) {
      query.giveUp("the identifier was destroyed.");
    }
  }
}
