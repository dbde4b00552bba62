package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.device.SoftProtectionDomain;
import io.verbena.device.SoftSharedReceiveQueue;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.resource.DeviceLimits;
import io.verbena.shim.abi.RxeAbi;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.DeviceModel;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.ring.ReceiveRing;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Limit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Serves the commands on a context's shared receive queues. */
final class SharedReceiveQueueCommands {
  private static final int BASIC = 0;
  private static final int XRC = 1;
  private static final int NEW_DEPTH = 1;
  private static final int NEW_LIMIT = 2;

  private record Entry(
      SoftSharedReceiveQueue queue,
      ReceiveRing ring,
      EventPipe.Source events,
      XrcDomainCommands.@Nullable Handle xrcDomain) {}

  private final UverbsContext context;
  private final HandleTable<Entry> queues;

  SharedReceiveQueueCommands(UverbsContext context) {
    this.context = context;
    queues = new HandleTable<>("shared receive queue", Limit.SHARED_RECEIVE_QUEUES, 1024);
  }

  SoftSharedReceiveQueue named(StructValue command) {
    return queues.get(command.get("srq_handle")).queue;
  }

  LibraryReply createExtended(StructValue command, LibraryRequest request) {
    return switch (command.getInt("srq_type")) {
      case BASIC -> create(command, request, null);
      case XRC -> create(command, request, context.xrcDomains.get(command.get("xrcd_handle")));
      default ->
          throw new ErrnoException(
              EOPNOTSUPP, "The device's shared receive queues have no tag matching.");
    };
  }

  int count() {
    return queues.size();
  }

  LibraryReply create(
      StructValue command, LibraryRequest request, XrcDomainCommands.@Nullable Handle xrcDomain) {
    SoftProtectionDomain domain = context.memory.named(command);
    int handle = queues.add(context.heap, _ -> create(domain, command, request, xrcDomain));
    ReceiveRing ring = queues.get(handle).ring;
    int number = queues.get(handle).queue.number();
    return LibraryReply.of(
        describe(UverbsAbi.CREATE_SRQ_RESP, ring).set("srq_handle", handle).set("srqn", number),
        ring.response(xrcDomain == null ? handle + 1 : number));
  }

  private Entry create(
      SoftProtectionDomain domain,
      StructValue command,
      LibraryRequest request,
      XrcDomainCommands.@Nullable Handle xrcDomain) {
    EventPipe.Source events = context.eventsOf(command);
    ReceiveRing ring =
        context.provider.createSharedRing(
            command.getWithin(
                "max_wr",
                context.adapter.model() == DeviceModel.RXE ? 1 : 0,
                DeviceQueries.MAX_REQUESTS),
            Math.max(
                1, command.getWithin("max_sge", 0, DeviceLimits.of(Limit.SCATTER_GATHER_ENTRIES))),
            xrcDomain != null,
            request);
    SoftSharedReceiveQueue queue;
    Consumer<AsyncEvent.Type> listener = type -> events.send(UverbsCodes.of(type));
    try {
      if (xrcDomain == null) {
        queue = domain.createSharedReceiveQueue(ring, listener);
      } else {
        UverbsCompletionQueue completions = context.completionQueues.get(command.get("cq_handle"));
        queue =
            xrcDomain.domain.verbs.createSharedReceiveQueue(domain, completions, ring, listener);
        xrcDomain.users++;
      }
    } catch (RuntimeException e) {
      ring.close();
      throw e;
    }
    return new Entry(queue, ring, events, xrcDomain);
  }

  private static StructValue describe(Struct response, ReceiveRing ring) {
    return response.create().set("max_wr", ring.capacity()).set("max_sge", ring.maxEntries());
  }

  LibraryReply query(StructValue command) {
    Entry entry = queues.get(command.get("srq_handle"));
    ReceiveRing ring = entry.ring;
    return LibraryReply.of(
        describe(UverbsAbi.QUERY_SRQ_RESP, ring).set("srq_limit", entry.queue.limit()));
  }

  LibraryReply modify(StructValue command, LibraryRequest request) {
    Entry entry = queues.get(command.get("srq_handle"));
    ReceiveRing ring = entry.ring;
    int mask = command.getWithin("attr_mask", 0, NEW_DEPTH | NEW_LIMIT);
    boolean resize = (mask & NEW_DEPTH) != 0;
    int depth =
        resize
            ? command.getWithin(
                "max_wr", Math.max(1, entry.queue.limit()), DeviceQueries.MAX_REQUESTS)
            : ring.capacity();
    int limit =
        (mask & NEW_LIMIT) != 0 ? command.getWithin("srq_limit", 0, depth) : entry.queue.limit();
    if (resize) {
      entry.queue.resize(depth);
    }
    entry.queue.armLimit(limit);
    long mapping =
        RxeAbi.MODIFY_SRQ.read(request.data(), request.data().position()).get("mmap_info_addr");
    return resize
        ? LibraryReply.of(ring.response(0)).to(mapping, RxeAbi.MMINFO.size())
        : LibraryReply.of();
  }

  LibraryReply destroy(long handle) {
    Entry entry = queues.get(handle);
    entry.queue.close();
    entry.ring.close();
    if (entry.xrcDomain != null) {
      entry.xrcDomain.users--;
    }
    queues.remove(handle);
    return LibraryReply.of(
        UverbsAbi.DESTROY_SRQ_RESP.create().set("events_reported", entry.events.retire()));
  }

  int destroySome(int most) {
    return queues.destroy(most, this::destroy);
  }
}
