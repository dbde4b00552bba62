package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EBUSY;
import static io.verbena.linux.Errno.EINVAL;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.program.HandleTable;
import io.verbena.shim.program.HeldFile;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.verbs.Limit;

/** Serves the commands on a context's XRC domains. */
final class XrcDomainCommands {
  private static final int O_EXCL = 0x80;

  /** One opening of a domain. */
  static final class Handle {
    final XrcDomainTable.Domain domain;

    /** The queue pairs and shared queues that were made or opened through it. */
    int users;

    private Handle(XrcDomainTable.Domain domain) {
      this.domain = domain;
    }
  }

  private final UverbsContext context;
  private final XrcDomainTable table;
  private final HandleTable<Handle> handles =
      new HandleTable<>("XRC domain", Limit.XRC_DOMAINS, 1024);

  XrcDomainCommands(UverbsContext context, XrcDomainTable table) {
    this.context = context;
    this.table = table;
  }

  Handle get(long handle) {
    return handles.get(handle);
  }

  LibraryReply open(StructValue command, LibraryRequest request) {
    int flags = command.getInt("oflags");
    int handle;
    if (request.descriptors().isEmpty()) {
      handle =
          handles.add(
              context.heap, _ -> new Handle(table.openPrivate(context.adapter, context.loop())));
    } else {
      int file = request.descriptors().getFirst();
      Object identity =
          request
              .slowSteps()
              .await("file", request.program(), () -> () -> HeldFile.identityOf(file));
      var name = new XrcDomainTable.Name(context.adapter, context.heap.user(), identity);
      handle =
          handles.add(
              context.heap,
              _ ->
                  new Handle(
                      table.open(
                          name,
                          context.loop(),
                          file,
                          (flags & Libc.O_CREAT) != 0,
                          (flags & O_EXCL) != 0)));
    }
    return LibraryReply.of(UverbsAbi.OPEN_XRCD_RESP.create().set("xrcd_handle", handle));
  }

  /** Makes a receiver in the domain that a command names in place of a protection domain. */
  XrcReceiver.Share createReceiver(StructValue command) {
    Handle handle = get(command.get("pd_handle"));
    EventPipe.Source events = context.eventsOf(command);
    return new XrcReceiver(handle.domain, context.adapter.link())
        .share(handle, events, context.notes());
  }

  XrcReceiver.Share openReceiver(StructValue command) {
    command.getWithin("qp_type", XrcReceiver.TYPE_CODE, XrcReceiver.TYPE_CODE);
    Handle handle = get(command.get("pd_handle"));
    XrcReceiver receiver = handle.domain.receivers.get(command.getInt("qpn"));
    if (receiver == null) {
      throw new ErrnoException(
          EINVAL,
          "The XRC domain has no queue pair 0x%06x. Is it open on the same file as its maker's?",
          command.get("qpn"));
    }
    return receiver.share(handle, context.eventsOf(command), context.notes());
  }

  void close(long number) {
    Handle handle = get(number);
    if (handle.users > 0) {
      throw new ErrnoException(
          EBUSY,
          "The XRC domain is still in use by %d queue pairs or shared queues. Close them first.",
          handle.users);
    }
    handle.domain.close();
    handles.remove(number);
  }

  int destroySome(int most) {
    return handles.destroy(most, this::close);
  }
}
