package io.verbena.shim.uverbs;

import static io.verbena.shim.os.Errno.EINVAL;
import static io.verbena.shim.os.Errno.EOPNOTSUPP;

import io.verbena.queue.CompletionSink;
import io.verbena.queue.Cqe;
import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Struct;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Libc;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Handles;
import io.verbena.shim.program.Reply;
import io.verbena.shim.program.Request;
import io.verbena.shim.ring.CompletionRing;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Limit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A context's completion queues and completion channels. */
final class CompletionQueues {
  private static final int IGNORE_OVERRUN = 2;

  /** One queue. */
  final class Queue extends Shared implements CompletionSink {
    private final int handle;
    private final CompletionRing ring;
    private final EventPipe.Source errors;
    private final EventPipe.@Nullable Source notices;
    private final boolean mayOverrun;
    private boolean overrun;

    private Queue(int handle, Values command, @Nullable EventPipe channel, boolean mayOverrun) {
      super("completion queue");
      this.handle = handle;
      this.mayOverrun = mayOverrun;
      errors = context.eventsOf(command);
      notices = channel == null ? null : channel.source(command.get("user_handle"));
      ring =
          new CompletionRing(
              context.file, command.getWithin("cqe", 1, Capabilities.MAX_COMPLETIONS));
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
        errors.send(Codes.of(AsyncEvent.Type.CQ_ERROR));
      }
      return false;
    }
  }

  private final Context context;
  private final Handles<Queue> queues;
  private final Map<String, EventPipe> channels = new HashMap<>();

  CompletionQueues(Context context) {
    this.context = context;
    queues = new Handles<>("completion queue", context.adapter.quota(Limit.COMPLETION_QUEUES));
  }

  Queue get(long handle) {
    return queues.get(handle);
  }

  Reply createChannel() {
    EventPipe channel =
        new EventPipe(
            context.adapter.watcher(),
            Uverbs.COMP_EVENT,
            closed -> channels.remove(closed.identity()));
    channels.put(channel.identity(), channel);
    return Reply.of(Uverbs.CREATE_COMP_CHANNEL_RESP.create()).handing(channel.programsEnd(), 0);
  }

  Reply create(Values command, Request request, boolean extended) {
    int flags = extended ? command.getInt("flags") : 0;
    if ((flags & ~IGNORE_OVERRUN) != 0) {
      throw new Refused(
          EOPNOTSUPP, "flags is 0x%x, and the device has only IGNORE_OVERRUN.", flags);
    }
    command.getWithin("comp_vector", 0, 0);
    int number = command.getInt("comp_channel");
    if (number >= 0 && request.descriptors().isEmpty()) {
      return Reply.wanting(number);
    }
    EventPipe channel = number < 0 ? null : channel(request.descriptors().getFirst());
    int handle = queues.add(own -> new Queue(own, command, channel, flags != 0));
    CompletionRing ring = queues.get(handle).ring;
    Values core =
        Uverbs.CREATE_CQ_RESP.create().set("cq_handle", handle).set("cqe", ring.capacity());
    Struct longer = Uverbs.EX_CREATE_CQ_RESP;
    return Reply.of(
        extended ? longer.create().set("base", core).set("response_length", longer.size()) : core,
        ring.mapping());
  }

  private EventPipe channel(int descriptor) {
    EventPipe channel = channels.get(Libc.identityOf(descriptor));
    if (channel == null) {
      throw new Refused(EINVAL, "The channel is not a completion channel of this context.");
    }
    return channel;
  }

  Reply resize(Values command) {
    CompletionRing ring = queues.get(command.get("cq_handle")).ring;
    ring.resize(command.getWithin("cqe", 1, Capabilities.MAX_COMPLETIONS));
    return Reply.of(Uverbs.RESIZE_CQ_RESP.create().set("cqe", ring.capacity()), ring.mapping());
  }

  Reply destroy(long handle) {
    Queue queue = queues.get(handle);
    queue.checkUnused();
    queues.remove(handle);
    queue.ring.close();
    return Reply.of(
        Uverbs.DESTROY_CQ_RESP
            .create()
            .set("comp_events_reported", queue.notices == null ? 0 : queue.notices.retire())
            .set("async_events_reported", queue.errors.retire()));
  }

  void close() {
    List.copyOf(channels.values()).forEach(EventPipe::close);
    queues.destroyAll(this::destroy);
  }
}
