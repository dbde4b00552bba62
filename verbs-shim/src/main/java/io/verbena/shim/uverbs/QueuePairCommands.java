package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.verbs.Limit;
import io.verbena.verbs.QueuePair;
import java.util.List;
import java.util.function.IntFunction;

/** Serves the commands on a context's queue pairs. */
final class QueuePairCommands {
  private static final int BLOCK_SELF_MCAST_LB = 2;

  private final UverbsContext context;
  private final HandleTable<QueuePairHandle> queuePairs;

  QueuePairCommands(UverbsContext context) {
    this.context = context;
    queuePairs = new HandleTable<>("queue pair", Limit.QUEUE_PAIRS, 6 << 10);
  }

  QueuePairHandle named(StructValue command) {
    return queuePairs.get(command.get("qp_handle"));
  }

  /** The queue pair of a command that only one with work queues takes. */
  UverbsQueuePair withRings(StructValue command) {
    if (named(command) instanceof UverbsQueuePair queuePair) {
      return queuePair;
    }
    throw new ErrnoException(
        EINVAL, "%s is an XRC receiver, which has no work queues.", named(command).verbs());
  }

  List<QueuePair> all() {
    return queuePairs.all().stream().<QueuePair>map(QueuePairHandle::verbs).toList();
  }

  int count() {
    return queuePairs.size();
  }

  List<UverbsContext.QueriedQueuePair> queryAll() {
    return queuePairs.all().stream()
        .map(
            pair ->
                new UverbsContext.QueriedQueuePair(
                    pair.verbs().number(), pair.typeCode(), pair.query()))
        .toList();
  }

  void ring(int handle) {
    if (queuePairs.find(handle) instanceof UverbsQueuePair queuePair) {
      queuePair.ring();
    }
  }

  LibraryReply create(StructValue command, LibraryRequest request, boolean extended) {
    long flags = extended ? command.get("create_flags") : 0;
    if ((flags & ~BLOCK_SELF_MCAST_LB) != 0 || (extended && command.get("comp_mask") != 0)) {
      throw new ErrnoException(
          EOPNOTSUPP,
          "The device has no indirection tables, and no create_flags but BLOCK_SELF_MCAST_LB.");
    }
    if (command.get("qp_type") == XrcReceiver.TYPE_CODE && !extended) {
      return addReceiver(_ -> context.xrcDomains.createReceiver(command));
    }
    int handle =
        queuePairs.add(context.heap, own -> new UverbsQueuePair(context, own, command, request));
    UverbsQueuePair made = (UverbsQueuePair) queuePairs.get(handle);
    made.blocksOwnMulticast = flags != 0;
    StructValue core =
        made.capacities(UverbsAbi.CREATE_QP_RESP)
            .set("qp_handle", handle)
            .set("qpn", made.verbs().number());
    Struct longer = UverbsAbi.EX_CREATE_QP_RESP;
    return LibraryReply.of(
        extended ? longer.create().set("base", core).set("response_length", longer.size()) : core,
        made.rings.response());
  }

  LibraryReply open(StructValue command) {
    return addReceiver(_ -> context.xrcDomains.openReceiver(command));
  }

  private LibraryReply addReceiver(IntFunction<QueuePairHandle> share) {
    int handle = queuePairs.add(context.heap, share);
    return LibraryReply.of(
        UverbsAbi.CREATE_QP_RESP
            .create()
            .set("qp_handle", handle)
            .set("qpn", queuePairs.get(handle).verbs().number()));
  }

  LibraryReply destroy(long handle) {
    int events = queuePairs.get(handle).close();
    queuePairs.remove(handle);
    return LibraryReply.of(UverbsAbi.DESTROY_QP_RESP.create().set("events_reported", events));
  }

  int destroySome(int most) {
    return queuePairs.destroy(most, this::destroy);
  }
}
