package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.EOPNOTSUPP;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.Struct;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.UserQuota;
import io.verbena.verbs.Limit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Serves the commands on a context's completion queues and completion channels. */
final class CompletionQueueCommands {
  private static final int IGNORE_OVERRUN = 2;

  private final UverbsContext context;
  private final HandleTable<UverbsCompletionQueue> queues;
  private final Map<String, EventPipe> channels = new HashMap<>();

  CompletionQueueCommands(UverbsContext context) {
    this.context = context;
    queues = new HandleTable<>("completion queue", Limit.COMPLETION_QUEUES, 768);
  }

  UverbsCompletionQueue get(long handle) {
    return queues.get(handle);
  }

  int count() {
    return queues.size();
  }

  LibraryReply createChannel() {
    UserQuota user = context.heap.user();
    user.takeDescriptors();
    EventPipe channel;
    try {
      channel = EventPipe.forCompletions(context.adapter.watcher(), context.loop(), this::onClosed);
    } catch (ErrnoException e) {
      user.giveBackDescriptors();
      throw e;
    }
    channels.put(channel.identity(), channel);
    return LibraryReply.of(UverbsAbi.CREATE_COMP_CHANNEL_RESP.create())
        .handing(channel.programsEnd(), 0);
  }

  private void onClosed(EventPipe channel) {
    channels.remove(channel.identity());
    context.heap.user().giveBackDescriptors();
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
    int handle =
        queues.add(
            context.heap,
            own -> new UverbsCompletionQueue(context, own, command, request, channel, flags != 0));
    StructValue core =
        UverbsAbi.CREATE_CQ_RESP
            .create()
            .set("cq_handle", handle)
            .set("cqe", queues.get(handle).grant(command.getInt("cqe")));
    Struct longer = UverbsAbi.EX_CREATE_CQ_RESP;
    return LibraryReply.of(
        extended ? longer.create().set("base", core).set("response_length", longer.size()) : core,
        queues.get(handle).ring.response());
  }

  private EventPipe channel(int descriptor) {
    EventPipe channel = channels.get(Libc.identityOf(descriptor));
    if (channel == null) {
      throw new ErrnoException(EINVAL, "The channel is not a completion channel of this context.");
    }
    return channel;
  }

  LibraryReply resize(StructValue command, LibraryRequest request) {
    UverbsCompletionQueue queue = queues.get(command.get("cq_handle"));
    queue.ring.resize(command.getWithin("cqe", 1, DeviceQueries.MAX_COMPLETIONS), request);
    return LibraryReply.of(
        UverbsAbi.RESIZE_CQ_RESP.create().set("cqe", queue.grant(command.getInt("cqe"))),
        queue.ring.response());
  }

  LibraryReply destroy(long handle) {
    StructValue response = queues.get(handle).destroy();
    queues.remove(handle);
    return LibraryReply.of(response);
  }

  int destroySome(int most) {
    List.copyOf(channels.values()).forEach(EventPipe::close);
    return queues.destroy(most, this::destroy);
  }
}
