package io.verbena.shim.ucm;

import static io.verbena.shim.os.Errno.EAGAIN;
import static io.verbena.shim.os.Errno.ENOSYS;

import io.verbena.shim.abi.Ucm;
import io.verbena.shim.abi.Values;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Command;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.Notes;
import io.verbena.shim.program.Readiness;
import io.verbena.shim.program.Reply;
import io.verbena.shim.program.Request;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Predicate;

/** An open rdma_cm file, which is readable for as long as there are events. */
final class EventChannel implements DeviceFile {
  private static final Map<Integer, Command<EventChannel>> COMMANDS = Commands.all();

  private final RdmaCm cm;
  private final Readiness readiness;
  private final Set<Identifier> identifiers = new LinkedHashSet<>();
  private final SequencedSet<Event> events = new LinkedHashSet<>();
  private final Notes notes = new Notes(() -> {});

  EventChannel(RdmaCm cm, Readiness readiness) {
    this.cm = cm;
    this.readiness = readiness;
  }

  @Override
  public Reply execute(Request request) {
    int programsEnd = readiness.programsEnd(request);
    try {
      Values header = Ucm.HEADER.read(request.data(), 0);
      Command<EventChannel> command = COMMANDS.get(header.getInt("cmd"));
      if (command == null || request.data().limit() <= Ucm.HEADER.size()) {
        throw new Refused(ENOSYS, "The device has no rdma_cm command %d.", header.get("cmd"));
      }
      Values values = command.struct().read(request.data(), Ucm.HEADER.size());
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

  void add(Event event) {
    events.add(event);
    event.owner().unread.add(event);
    readiness.announce();
  }

  /** The identifier that a command names, if it is this channel's. */
  Identifier named(Values command) {
    Identifier id = cm.identifiers.get(command.get("id"));
    if (!identifiers.contains(id)) {
      throw cm.identifiers.unknown(command.get("id"));
    }
    return id;
  }

  Reply create(Values command, Request request) {
    int number =
        cm.identifiers.add(own -> Identifier.create(cm, own, command, request.program().pid()));
    adopt(cm.identifiers.get(number));
    return Reply.of(Ucm.CREATE_ID_RESP.create().set("id", number));
  }

  private void adopt(Identifier id) {
    identifiers.add(id);
    id.moveTo(this);
  }

  Reply nextEvent() {
    if (events.isEmpty()) {
      return Reply.error(EAGAIN);
    }
    Event event = events.removeFirst();
    event.owner().unread.remove(event);
    adopt(event.subject());
    event.owner().eventsReported++;
    if (event.membership() != null) {
      event.membership().eventsReported++;
    }
    return Reply.of(event.toResponse());
  }

  private List<Event> withdraw(Identifier owner, Predicate<Event> which) {
    List<Event> taken = owner.unread.stream().filter(which).toList();
    taken.forEach(events::remove);
    taken.forEach(owner.unread::remove);
    return taken;
  }

  Reply destroy(Identifier id) {
    identifiers.remove(id);
    id.close();
    for (Event unseen : withdraw(id, _ -> true)) {
      if (unseen.type() == Event.Type.CONNECT_REQUEST) {
        unseen.subject().close();
      }
    }
    return reported(id.eventsReported);
  }

  private static Reply reported(int events) {
    return Reply.of(Ucm.DESTROY_ID_RESP.create().set("events_reported", events));
  }

  /** Moves an identifier here. The program shows that it may, by sending the old channel along. */
  Reply migrate(Values command, Request request) {
    if (request.descriptors().size() < 2) {
      return Reply.wanting(command.getInt("fd"));
    }
    int oldEnd = request.descriptors().get(1);
    Identifier id = cm.identifiers.get(command.get("id"));
    EventChannel old = id.channel();
    if (old == null || !old.readiness.isProgramsEnd(oldEnd)) {
      throw cm.identifiers.unknown(command.get("id"));
    }
    old.identifiers.remove(id);
    adopt(id);
    old.withdraw(id, _ -> true).forEach(this::add);
    old.settle(oldEnd);
    return reported(id.eventsReported);
  }

  Reply leave(Values command) {
    Membership membership = cm.memberships.get(command.get("id"));
    if (!identifiers.contains(membership.owner)) {
      throw cm.memberships.unknown(command.get("id"));
    }
    membership.owner.leave(command.getInt("id"));
    withdraw(membership.owner, event -> membership.equals(event.membership()));
    return reported(membership.eventsReported);
  }

  @Override
  public Notes notes() {
    return notes;
  }

  @Override
  public void close() {
    List.copyOf(identifiers).forEach(this::destroy);
  }
}
