package io.verbena.shim.uverbs;

import static io.verbena.shim.os.Errno.EOPNOTSUPP;

import io.verbena.shim.abi.Struct;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Handles;
import io.verbena.shim.program.Reply;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePair;
import java.util.List;

/** A context's queue pairs. */
final class QueuePairs {
  private final Context context;
  private final Handles<ServedQueuePair> queuePairs;

  QueuePairs(Context context) {
    this.context = context;
    queuePairs = new Handles<>("queue pair", context.adapter.quota(Limit.QUEUE_PAIRS));
  }

  ServedQueuePair named(Values command) {
    return queuePairs.get(command.get("qp_handle"));
  }

  List<QueuePair> all() {
    return queuePairs.all().stream().map(ServedQueuePair::verbs).toList();
  }

  void ring(int handle) {
    ServedQueuePair queuePair = queuePairs.find(handle);
    if (queuePair != null) {
      queuePair.ring();
    }
  }

  Reply create(Values command, boolean extended) {
    if (extended && (command.get("comp_mask") | command.get("create_flags")) != 0) {
      throw new Refused(EOPNOTSUPP, "The device has no create_flags and no indirection tables.");
    }
    int handle = queuePairs.add(own -> new ServedQueuePair(context, own, command));
    ServedQueuePair made = queuePairs.get(handle);
    Values core =
        made.capacities(Uverbs.CREATE_QP_RESP)
            .set("qp_handle", handle)
            .set("qpn", made.verbs().number());
    Struct longer = Uverbs.EX_CREATE_QP_RESP;
    return Reply.of(
        extended ? longer.create().set("base", core).set("response_length", longer.size()) : core,
        made.mappings());
  }

  Reply destroy(long handle) {
    int events = queuePairs.get(handle).close();
    queuePairs.remove(handle);
    return Reply.of(Uverbs.DESTROY_QP_RESP.create().set("events_reported", events));
  }

  void close() {
    queuePairs.destroyAll(this::destroy);
  }
}
