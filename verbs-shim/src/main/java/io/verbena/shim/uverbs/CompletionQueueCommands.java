package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.queue.CompletionSink;
import io.verbena.queue.Cqe;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.abi.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.ring.RxeCompletionRing;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Limit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A context's completion queues and completion channels. */
final class CompletionQueueCommands {
  private static final int IGNORE_OVERRUN = 2;

  /** One queue. */
  final class Queue extends Shared implements CompletionSink {
    private final int handle;
    private final RxeCompletionRing ring;
    private final EventPipe.Source errors;
    private final EventPipe.@Nullable Source notices;
    private final boolean mayOverrun;
    private boolean overrun;

    private Queue(
        int handle, StructValue command, @Nullable EventPipe channel, boolean mayOverrun) {
      super("completion queue");
      this.handle = handle;
      this.mayOverrun = mayOverrun;
      errors = context.eventsOf(command);
      notices = channel == null ? null : channel.source(command.get("user_handle"));
      ring =
          new RxeCompletionRing(
              context.file, command.getWithin("cqe", 1, DeviceQueries.MAX_COMPLETIONS));
      context.control.disarm(handle, true);
    }

    @Override
    public boolean push(Cqe completion) {
      completion.release();
      CompletionStatus status = completion.status();
      if (status != CompletionStatus.SUCCESS && status != CompletionStatus.FLUSHED) {
        context.notes().add(completion.explanation());
      }
      if (overrun || !ring.add(completion)) {
        return mayOverrun || reportOverrun();
      }
      context.control.completed();
      if (notices != null && context.control.disarm(handle, completion.isUrgent())) {
        notices.send(0);
      }
      return true;
    }

    private boolean reportOverrun() {
      if (!overrun) {
        overrun = true;
        context
            .notes()
            .add(
                "A completion queue of %d entries has overrun, and completions were lost. Make it larger, or poll it sooner."
                    .formatted(ring.capacity()));
        errors.send(UverbsCodes.of(AsyncEvent.Type.CQ_ERROR));
      }
      return false;
    }
  }

  private final UverbsContext context;
  private final HandleTable<Queue> queues;
  private final Map<String, EventPipe> channels = new HashMap<>();

  CompletionQueueCommands(UverbsContext context) {
    this.context = context;
    queues = new HandleTable<>("completion queue", context.adapter.quota(Limit.COMPLETION_QUEUES));
  }

  Queue get(long handle) {
    return queues.get(handle);
  }

  LibraryReply createChannel() {
    EventPipe channel =
        new EventPipe(
            context.adapter.watcher(),
            UverbsAbi.COMP_EVENT,
            closed -> channels.remove(closed.identity()));
    channels.put(channel.identity(), channel);
    return LibraryReply.of(UverbsAbi.CREATE_COMP_CHANNEL_RESP.create())
        .handing(channel.programsEnd(), 0);
  }

  LibraryReply create(StructValue command, LibraryRequest request, boolean extended) {
    int flags = extended ? command.getInt("flags") : 0;
    if ((flags & ~IGNORE_OVERRUN) != 0) {
      throw new ErrnoException(
          EOPNOTSUPP, "flags is 0x%x, and the device has only IGNORE_OVERRUN.", flags);
    }
    command.getWithin("comp_vector", 0, 0);
    int number = command.getInt("comp_channel");
    if (number >= 0 && request.descriptors().isEmpty()) {
      return LibraryReply.wanting(number);
    }
    EventPipe channel = number < 0 ? null : channel(request.descriptors().getFirst());
    int handle = queues.add(own -> new Queue(own, command, channel, flags != 0));
    RxeCompletionRing ring = queues.get(handle).ring;
    StructValue core =
        UverbsAbi.CREATE_CQ_RESP.create().set("cq_handle", handle).set("cqe", ring.capacity());
    Struct longer = UverbsAbi.EX_CREATE_CQ_RESP;
    return LibraryReply.of(
        extended ? longer.create().set("base", core).set("response_length", longer.size()) : core,
        ring.mapping());
  }

  private EventPipe channel(int descriptor) {
    EventPipe channel = channels.get(Libc.identityOf(descriptor));
    if (channel == null) {
      throw new ErrnoException(EINVAL, "The channel is not a completion channel of this context.");
    }
    return channel;
  }

  LibraryReply resize(StructValue command) {
    RxeCompletionRing ring = queues.get(command.get("cq_handle")).ring;
    ring.resize(command.getWithin("cqe", 1, DeviceQueries.MAX_COMPLETIONS));
    return LibraryReply.of(
        UverbsAbi.RESIZE_CQ_RESP.create().set("cqe", ring.capacity()), ring.mapping());
  }

  LibraryReply destroy(long handle) {
    Queue queue = queues.get(handle);
    queue.checkUnused();
    queues.remove(handle);
    queue.ring.close();
    return LibraryReply.of(
        UverbsAbi.DESTROY_CQ_RESP
            .create()
            .set("comp_events_reported", queue.notices == null ? 0 : queue.notices.retire())
            .set("async_events_reported", queue.errors.retire()));
  }

  void close() {
    List.copyOf(channels.values()).forEach(EventPipe::close);
    queues.destroyAll(this::destroy);
  }
}
