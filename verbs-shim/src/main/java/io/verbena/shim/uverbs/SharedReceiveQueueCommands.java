package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.memory.MemoryAccessor;
import io.verbena.qp.ReceiveTarget;
import io.verbena.queue.CompletionSink;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.RxeAbi;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.abi.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.ring.RxeReceiveQueue;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Limit;

/** A context's shared receive queues. */
final class SharedReceiveQueueCommands {
  private static final int NEW_DEPTH = 1;
  private static final int NEW_LIMIT = 2;

  /** One queue. */
  final class Queue extends Shared {
    private final Shared domain;
    private final MemoryAccessor accessor;
    private final EventPipe.Source events;
    private final RxeReceiveQueue ring;

    private Queue(StructValue command) {
      super("shared receive queue");
      domain = context.domains.named(command);
      accessor = new MemoryAccessor(domain);
      events = context.eventsOf(command);
      ring =
          new RxeReceiveQueue(
              context.file,
              command.getWithin("max_wr", 1, DeviceQueries.MAX_REQUESTS),
              Math.max(
                  1,
                  command.getWithin("max_sge", 0, DeviceLimits.of(Limit.SCATTER_GATHER_ENTRIES))),
              this::onLimit);
      domain.addUsers(1);
    }

    private void onLimit() {
      events.send(UverbsCodes.of(AsyncEvent.Type.SRQ_LIMIT_REACHED));
    }

    ReceiveTarget receiveTarget(CompletionSink completions) {
      return new ReceiveTarget(ring, completions, accessor, true);
    }
  }

  private final UverbsContext context;
  private final HandleTable<Queue> queues;

  SharedReceiveQueueCommands(UverbsContext context) {
    this.context = context;
    queues =
        new HandleTable<>(
            "shared receive queue", context.adapter.quota(Limit.SHARED_RECEIVE_QUEUES));
  }

  Queue named(StructValue command) {
    return queues.get(command.get("srq_handle"));
  }

  LibraryReply createExtended(StructValue command) {
    if (command.get("srq_type") != 0) {
      throw new ErrnoException(EOPNOTSUPP, "The device has only basic shared receive queues.");
    }
    return create(command);
  }

  LibraryReply create(StructValue command) {
    int handle = queues.add(_ -> new Queue(command));
    RxeReceiveQueue ring = queues.get(handle).ring;
    return LibraryReply.of(
        describe(UverbsAbi.CREATE_SRQ_RESP, ring).set("srq_handle", handle), ring.mapping());
  }

  private static StructValue describe(Struct response, RxeReceiveQueue ring) {
    return response.create().set("max_wr", ring.capacity()).set("max_sge", ring.maxEntries());
  }

  LibraryReply query(StructValue command) {
    RxeReceiveQueue ring = named(command).ring;
    return LibraryReply.of(describe(UverbsAbi.QUERY_SRQ_RESP, ring).set("srq_limit", ring.limit()));
  }

  LibraryReply modify(StructValue command, LibraryRequest request) {
    RxeReceiveQueue ring = named(command).ring;
    int mask = command.getWithin("attr_mask", 0, NEW_DEPTH | NEW_LIMIT);
    boolean resize = (mask & NEW_DEPTH) != 0;
    int depth =
        resize
            ? command.getWithin("max_wr", Math.max(1, ring.limit()), DeviceQueries.MAX_REQUESTS)
            : ring.capacity();
    int limit = (mask & NEW_LIMIT) != 0 ? command.getWithin("srq_limit", 0, depth) : ring.limit();
    if (resize) {
      ring.resize(depth);
    }
    ring.arm(limit);
    long mapping =
        RxeAbi.MODIFY_SRQ.read(request.data(), request.data().position()).get("mmap_info_addr");
    return resize
        ? LibraryReply.of(ring.mapping()).to(mapping, RxeAbi.MMINFO.size())
        : LibraryReply.of();
  }

  LibraryReply destroy(long handle) {
    Queue queue = queues.get(handle);
    queue.checkUnused();
    queues.remove(handle);
    queue.ring.close();
    queue.domain.addUsers(-1);
    return LibraryReply.of(
        UverbsAbi.DESTROY_SRQ_RESP.create().set("events_reported", queue.events.retire()));
  }

  void close() {
    queues.destroyAll(this::destroy);
  }
}
