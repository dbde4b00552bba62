package io.verbena.shim.uverbs;

import static io.verbena.shim.os.Errno.EOPNOTSUPP;

import io.verbena.engine.Limits;
import io.verbena.memory.Principal;
import io.verbena.qp.Inbox;
import io.verbena.queue.CompletionSink;
import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Rxe;
import io.verbena.shim.abi.Struct;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Handles;
import io.verbena.shim.program.Reply;
import io.verbena.shim.program.Request;
import io.verbena.shim.ring.ReceiveRing;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Limit;

/** A context's shared receive queues. */
final class SharedQueues {
  private static final int NEW_DEPTH = 1;
  private static final int NEW_LIMIT = 2;

  /** One queue. */
  final class Queue extends Shared {
    private final Shared domain;
    private final Principal principal;
    private final EventPipe.Source events;
    private final ReceiveRing ring;

    private Queue(Values command) {
      super("shared receive queue");
      domain = context.domains.named(command);
      principal = new Principal(domain);
      events = context.eventsOf(command);
      ring =
          new ReceiveRing(
              context.file,
              command.getWithin("max_wr", 1, Capabilities.MAX_REQUESTS),
              Math.max(1, command.getWithin("max_sge", 0, Limits.of(Limit.SCATTER_GATHER_ENTRIES))),
              this::onLimit);
      domain.addUsers(1);
    }

    private void onLimit() {
      events.send(Codes.of(AsyncEvent.Type.SRQ_LIMIT_REACHED));
    }

    Inbox inbox(CompletionSink completions) {
      return new Inbox(ring, completions, principal, true);
    }
  }

  private final Context context;
  private final Handles<Queue> queues;

  SharedQueues(Context context) {
    this.context = context;
    queues =
        new Handles<>("shared receive queue", context.adapter.quota(Limit.SHARED_RECEIVE_QUEUES));
  }

  Queue named(Values command) {
    return queues.get(command.get("srq_handle"));
  }

  Reply createExtended(Values command) {
    if (command.get("srq_type") != 0) {
      throw new Refused(EOPNOTSUPP, "The device has only basic shared receive queues.");
    }
    return create(command);
  }

  Reply create(Values command) {
    int handle = queues.add(_ -> new Queue(command));
    ReceiveRing ring = queues.get(handle).ring;
    return Reply.of(
        describe(Uverbs.CREATE_SRQ_RESP, ring).set("srq_handle", handle), ring.mapping());
  }

  private static Values describe(Struct response, ReceiveRing ring) {
    return response.create().set("max_wr", ring.capacity()).set("max_sge", ring.maxEntries());
  }

  Reply query(Values command) {
    ReceiveRing ring = named(command).ring;
    return Reply.of(describe(Uverbs.QUERY_SRQ_RESP, ring).set("srq_limit", ring.limit()));
  }

  Reply modify(Values command, Request request) {
    ReceiveRing ring = named(command).ring;
    int mask = command.getWithin("attr_mask", 0, NEW_DEPTH | NEW_LIMIT);
    boolean resize = (mask & NEW_DEPTH) != 0;
    int depth =
        resize
            ? command.getWithin("max_wr", Math.max(1, ring.limit()), Capabilities.MAX_REQUESTS)
            : ring.capacity();
    int limit = (mask & NEW_LIMIT) != 0 ? command.getWithin("srq_limit", 0, depth) : ring.limit();
    if (resize) {
      ring.resize(depth);
    }
    ring.arm(limit);
    long mapping =
        Rxe.MODIFY_SRQ.read(request.data(), request.data().position()).get("mmap_info_addr");
    return resize ? Reply.of(ring.mapping()).to(mapping, Rxe.MMINFO.size()) : Reply.of();
  }

  Reply destroy(long handle) {
    Queue queue = queues.get(handle);
    queue.checkUnused();
    queues.remove(handle);
    queue.ring.close();
    queue.domain.addUsers(-1);
    return Reply.of(Uverbs.DESTROY_SRQ_RESP.create().set("events_reported", queue.events.retire()));
  }

  void close() {
    queues.destroyAll(this::destroy);
  }
}
