package io.verbena.shim.ucm;

import static io.verbena.linux.Errno.EAGAIN;
import static io.verbena.linux.Errno.ENOSYS;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.shim.abi.UcmAbi;
import io.verbena.shim.program.DeviceCommand;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.PendingExplanations;
import io.verbena.shim.program.PollReadiness;
import java.nio.ByteBuffer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Predicate;

/** An open rdma_cm file, which is readable for as long as there are events. */
final class UcmEventChannel implements DeviceFile {
  private static final Map<Integer, DeviceCommand<UcmEventChannel>> COMMANDS = UcmCommands.all();

  /** A program can write any number of events, so each counts against its share of the heap. */
  private static final int WRITTEN_EVENT_BYTES = 768;

  private final UcmService cm;
  private final AddressResolver resolver;
  private final PollReadiness readiness;
  private final Set<UcmId> identifiers = new LinkedHashSet<>();
  private final SequencedSet<UcmEvent> events = new LinkedHashSet<>();
  private final PendingExplanations notes = new PendingExplanations(() -> {});

  UcmEventChannel(UcmService cm, AddressResolver resolver, PollReadiness readiness) {
    this.resolver = resolver;
    this.cm = cm;
    this.readiness = readiness;
  }

  @Override
  public LibraryReply execute(LibraryRequest request) {
    int programsEnd = readiness.programsEnd(request);
    try {
      StructValue header = UcmAbi.HEADER.read(request.data(), 0);
      DeviceCommand<UcmEventChannel> command = COMMANDS.get(header.getInt("cmd"));
      if (command == null || request.data().limit() <= UcmAbi.HEADER.size()) {
        throw new ErrnoException(
            ENOSYS, "The device has no rdma_cm command %d.", header.get("cmd"));
      }
      StructValue values = command.struct().read(request.data(), UcmAbi.HEADER.size());
      return command
          .run(this, values, request)
          .to(command.responseAddress(values), header.getInt("out"));
    } finally {
      settle(programsEnd);
    }
  }

  private void settle(int programsEnd) {
    readiness.settle(programsEnd, !events.isEmpty());
  }

  void add(UcmEvent event) {
    events.add(event);
    event.owner().unread.add(event);
    readiness.announce();
  }

  /** The identifier that a command names, if it is this channel's. */
  UcmId named(StructValue command) {
    UcmId id = cm.identifiers.get(command.get("id"));
    if (!identifiers.contains(id)) {
      throw cm.identifiers.foreign(command.get("id"));
    }
    return id;
  }

  LibraryReply create(StructValue command, LibraryRequest request) {
    int number =
        cm.identifiers.add(
            request.program().heap(),
            own -> UcmId.create(cm, resolver, own, command, request.program()));
    adopt(cm.identifiers.get(number));
    return LibraryReply.of(UcmAbi.CREATE_ID_RESP.create().set("id", number));
  }

  private void adopt(UcmId id) {
    identifiers.add(id);
    id.moveTo(this);
  }

  LibraryReply writeEvent(StructValue command) {
    UcmId id = named(command);
    UcmEvent.Type type = UcmEvent.Type.written(command.getInt("event"));
    id.creator.heap().require(WRITTEN_EVENT_BYTES);
    StructValue argument = UcmAbi.UD_PARAM.read(ByteBuffer.wrap(command.getBytes("param")), 0);
    add(new UcmEvent(type, id, id, id.uid(), command.getInt("status"), argument, null, null));
    return LibraryReply.of();
  }

  private static void release(UcmEvent event) {
    if (event.type().isWritten()) {
      event.owner().creator.heap().giveBack(WRITTEN_EVENT_BYTES);
    }
  }

  LibraryReply nextEvent() {
    if (events.isEmpty()) {
      return LibraryReply.error(EAGAIN);
    }
    UcmEvent event = events.removeFirst();
    event.owner().unread.remove(event);
    release(event);
    adopt(event.subject());
    if (event.explanation() != null) {
      notes.add(event.explanation());
    }
    event.owner().eventsReported++;
    if (event.membership() != null) {
      event.membership().eventsReported++;
    }
    return LibraryReply.of(event.toResponse());
  }

  private List<UcmEvent> withdraw(UcmId owner, Predicate<UcmEvent> which) {
    List<UcmEvent> taken = owner.unread.stream().filter(which).toList();
    taken.forEach(events::remove);
    taken.forEach(owner.unread::remove);
    return taken;
  }

  LibraryReply destroy(UcmId id) {
    identifiers.remove(id);
    id.close();
    for (UcmEvent unseen : withdraw(id, _ -> true)) {
      release(unseen);
      if (unseen.type() == UcmEvent.Type.CONNECT_REQUEST) {
        unseen.subject().close();
      }
    }
    return reported(id.eventsReported);
  }

  private static LibraryReply reported(int events) {
    return LibraryReply.of(UcmAbi.DESTROY_ID_RESP.create().set("events_reported", events));
  }

  /** Moves an identifier here. The program shows that it may, by sending the old channel along. */
  LibraryReply migrate(StructValue command, LibraryRequest request) {
    if (request.descriptors().size() < 2) {
      return LibraryReply.wanting(command.getInt("fd"));
    }
    int oldEnd = request.descriptors().get(1);
    UcmId id = cm.identifiers.get(command.get("id"));
    UcmEventChannel old = id.channel();
    if (old == null || !old.readiness.isProgramsEnd(oldEnd)) {
      throw cm.identifiers.foreign(command.get("id"));
    }
    old.identifiers.remove(id);
    adopt(id);
    old.withdraw(id, _ -> true).forEach(this::add);
    old.settle(oldEnd);
    return reported(id.eventsReported);
  }

  LibraryReply leave(StructValue command) {
    UcmMulticastJoin membership = cm.memberships.get(command.get("id"));
    if (!identifiers.contains(membership.owner)) {
      throw cm.memberships.foreign(command.get("id"));
    }
    membership.owner.leave(command.getInt("id"));
    withdraw(membership.owner, event -> membership.equals(event.membership()));
    return reported(membership.eventsReported);
  }

  @Override
  public PendingExplanations notes() {
    return notes;
  }

  @Override
  public int unfreedIdentifiers() {
    return identifiers.size();
  }

  @Override
  public void close() {
    List.copyOf(identifiers).forEach(this::destroy);
  }
}
