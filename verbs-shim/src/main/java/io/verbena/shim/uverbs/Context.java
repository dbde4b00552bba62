package io.verbena.shim.uverbs;

import static io.verbena.shim.os.Errno.EINVAL;

import io.verbena.device.Quota;
import io.verbena.shim.abi.Codes;
import io.verbena.shim.abi.Uverbs;
import io.verbena.shim.abi.Values;
import io.verbena.shim.adapter.Adapter;
import io.verbena.shim.os.Refused;
import io.verbena.shim.program.Command;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.Notes;
import io.verbena.shim.program.Program;
import io.verbena.shim.program.Reply;
import io.verbena.shim.program.Request;
import io.verbena.shim.ring.ControlPage;
import io.verbena.shim.ring.SharedFile;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.VerbsException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** An open uverbs file. Handles are its own, so a program cannot name another's objects. */
public final class Context implements DeviceFile {
  private static final int EXTENDED = 1 << 31;

  private static final Map<Integer, Command<Context>> COMMANDS = Commands.all(EXTENDED);

  final Adapter adapter;
  final SharedFile file;
  final ControlPage control;
  final Domains domains;
  final CompletionQueues completionQueues;
  final SharedQueues sharedQueues;
  final QueuePairs queuePairs;

  private final Program opener;
  private final Notes notes;
  private final IntConsumer doorbell;
  private @Nullable EventPipe events;

  public Context(Adapter adapter, Program opener) {
    this.adapter = adapter;
    this.opener = opener;
    file = openFile(adapter.openFiles());
    control = new ControlPage(file);
    notes = new Notes(control::announceNotes);
    domains = new Domains(adapter);
    completionQueues = new CompletionQueues(this);
    sharedQueues = new SharedQueues(this);
    queuePairs = new QueuePairs(this);
    doorbell = queuePairs::ring;
  }

  private static SharedFile openFile(Quota quota) {
    try {
      quota.take();
    } catch (VerbsException e) {
      throw Refused.of(e);
    }
    try {
      return new SharedFile();
    } catch (Refused e) {
      quota.giveBack();
      throw e;
    }
  }

  /** The file that the program is to hold. The caller hands it over, and closes it. */
  public int descriptor() {
    return file.descriptor();
  }

  public Program opener() {
    return opener;
  }

  public ControlPage control() {
    return control;
  }

  public List<QueuePair> queuePairs() {
    return queuePairs.all();
  }

  /** Returns whether any had rung. */
  public boolean answerDoorbells() {
    boolean rung = control.hasRung();
    if (rung) {
      control.answer(doorbell);
    }
    return rung;
  }

  @Override
  public Reply execute(Request request) {
    ByteBuffer data = request.data();
    Values header = Uverbs.HEADER.read(data, 0);
    int number = header.getInt("command");
    Command<Context> command = COMMANDS.get(number);
    if (command == null) {
      throw Commands.unknown(number & ~EXTENDED);
    }
    boolean extended = (number & EXTENDED) != 0;
    int start = Uverbs.HEADER.size() + (extended ? Uverbs.EX_HEADER.size() : 0);
    if (data.limit() < start + command.struct().size()) {
      throw new Refused(EINVAL, "%s: The command has only %d bytes.", command.verb(), data.limit());
    }
    // What a program posted before a command is on its way before that command runs.
    adapter.host().run(this::answerDoorbells);
    Values values = command.struct().read(data, start);
    data.position(start + command.struct().size());
    Reply reply = command.run(this, values, request);
    if (!extended) {
      return reply.to(command.responseAddress(values), 4 * header.getInt("out_words"));
    }
    Values more = Uverbs.EX_HEADER.read(data, Uverbs.HEADER.size());
    return reply.to(
        more.get("response"), 8 * (header.getInt("out_words") + more.getInt("provider_out_words")));
  }

  Reply start() {
    if (events != null) {
      throw new Refused(EINVAL, "This file has a context already.");
    }
    events = new EventPipe(adapter.watcher(), Uverbs.ASYNC_EVENT, _ -> {});
    return Reply.of(Uverbs.GET_CONTEXT_RESP.create().set("num_comp_vectors", 1))
        .handing(events.programsEnd(), Uverbs.GET_CONTEXT_RESP.offsetOf("async_fd"));
  }

  /** The asynchronous events of the object that a command creates. */
  EventPipe.Source eventsOf(Values command) {
    if (events == null) {
      throw new Refused(EINVAL, "This file has no context yet.");
    }
    return events.source(command.get("user_handle"));
  }

  @Override
  public Notes notes() {
    return notes;
  }

  public void onPortEvent(AsyncEvent.Type type) {
    if (events != null) {
      events.source(1).send(Codes.of(type));
    }
  }

  /** Tells the program that the device is going away. */
  public void fail() {
    if (events != null) {
      events.source(0).send(Codes.of(AsyncEvent.Type.DEVICE_FATAL));
    }
  }

  @Override
  public void close() {
    if (events != null) {
      events.close();
    }
    queuePairs.close();
    sharedQueues.close();
    completionQueues.close();
    domains.close();
    file.close();
    adapter.openFiles().giveBack();
  }
}
