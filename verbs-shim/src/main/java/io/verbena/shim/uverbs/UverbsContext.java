package io.verbena.shim.uverbs;

import static io.verbena.linux.Errno.EINVAL;

import io.verbena.device.DeviceLoop;
import io.verbena.link.UverbsCodes;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.StructValue;
import io.verbena.resource.Quota;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.adapter.ServedAdapter;
import io.verbena.shim.mlx5.Mlx5Queues;
import io.verbena.shim.os.VerbsErrno;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.program.DeviceCommand;
import io.verbena.shim.program.DeviceFile;
import io.verbena.shim.program.HeapBudget;
import io.verbena.shim.program.LibraryReply;
import io.verbena.shim.program.LibraryRequest;
import io.verbena.shim.program.PendingExplanations;
import io.verbena.shim.ring.ContextMemoryFile;
import io.verbena.shim.ring.ControlPage;
import io.verbena.shim.ring.ProviderQueues;
import io.verbena.shim.ring.RxeQueues;
import io.verbena.shim.strict.StrictCompletionQueue;
import io.verbena.shim.strict.StrictContext;
import io.verbena.shim.strict.StrictProgram;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.VerbsException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** An open uverbs file. Handles are its own, so a program cannot name another's objects. */
public final class UverbsContext implements DeviceFile {
  private static final int EXTENDED = 1 << 31;

  private static final Map<Integer, DeviceCommand<UverbsContext>> COMMANDS =
      UverbsCommands.all(EXTENDED);

  private static final int HEAP_BYTES = 4 << 10;
  private static final String OPEN_DEVICES = "open devices";

  // A closed context's objects are destroyed a few at a time, with other programs' work between.
  private static final int FIRST_DESTROYED = 64;
  private static final int DESTROYED_AT_ONCE = 8;
  private static final long DESTROY_PAUSE_NANOS = 200_000;

  final ServedAdapter adapter;
  final HeapBudget.Account heap;
  final ControlPage control;
  final ProviderQueues provider;
  final @Nullable StrictContext strict;
  final MemoryCommands memory;
  final CompletionQueueCommands completionQueues;
  final SharedReceiveQueueCommands sharedQueues;
  final QueuePairCommands queuePairs;
  final XrcDomainCommands xrcDomains;

  private final ContextMemoryFile file;
  private final ClientProcess opener;
  private final DeviceLoop loop;
  private final PendingExplanations notes;
  private final ContextFaults faults = new ContextFaults(this);
  private final IntConsumer doorbell;
  private @Nullable EventPipe events;

  public UverbsContext(
      ServedAdapter adapter,
      ClientProcess opener,
      XrcDomainTable shared,
      @Nullable StrictProgram checks,
      DeviceLoop loop,
      Consumer<UverbsContext> onWork) {
    this.loop = loop;
    this.adapter = adapter;
    heap = opener.heap();
    this.opener = opener;
    file = openFile(adapter.openFiles(), heap);
    control = new ControlPage(file, () -> onWork.accept(this));
    notes = new PendingExplanations(control::announceNotes);
    provider =
        switch (adapter.model()) {
          case RXE -> new RxeQueues(file, control, heap);
          case CONNECTX ->
              new Mlx5Queues(
                  file, control, heap, notes, adapter.link(), loop, () -> onWork.accept(this));
        };
    strict = checks == null ? null : checks.open(control);
    memory = new MemoryCommands(adapter, provider, heap, strict);
    completionQueues = new CompletionQueueCommands(this);
    sharedQueues = new SharedReceiveQueueCommands(this);
    queuePairs = new QueuePairCommands(this);
    xrcDomains = new XrcDomainCommands(this, shared);
    doorbell = queuePairs::ring;
  }

  private static ContextMemoryFile openFile(Quota quota, HeapBudget.Account heap) {
    try {
      quota.take();
    } catch (VerbsException e) {
      throw VerbsErrno.of(e);
    }
    int counted = 0;
    int charged = 0;
    try {
      heap.user().take(OPEN_DEVICES, 1, quota.most());
      counted = 1;
      heap.require(HEAP_BYTES);
      charged = HEAP_BYTES;
      return new ContextMemoryFile();
    } catch (ErrnoException e) {
      heap.giveBack(charged);
      heap.user().giveBack(OPEN_DEVICES, counted);
      quota.giveBack();
      throw e;
    }
  }

  /** The file that the program is to hold. The caller hands it over, and closes it. */
  public int descriptor() {
    return file.descriptor();
  }

  public ContextFaults faults() {
    return faults;
  }

  public String interfaceName() {
    return adapter.link().name();
  }

  /** The event loop that has this context's objects. */
  public DeviceLoop loop() {
    return loop;
  }

  public ClientProcess opener() {
    return opener;
  }

  public ControlPage control() {
    return control;
  }

  public List<QueuePair> queuePairs() {
    return queuePairs.all();
  }

  public boolean isOn(ServedAdapter device) {
    return adapter.equals(device);
  }

  /** How many objects of each kind a context has. */
  public record Counts(
      int domains, int regions, int completionQueues, int sharedQueues, int queuePairs) {}

  public Counts counts() {
    return new Counts(
        memory.domainCount(),
        memory.regions.count(),
        completionQueues.count(),
        sharedQueues.count(),
        queuePairs.count());
  }

  /** A queue pair, with its ibv_qp_type and the response of ibv_query_qp. */
  public record QueriedQueuePair(int number, int type, StructValue attributes) {}

  public List<QueriedQueuePair> queryQueuePairs() {
    List<QueriedQueuePair> all = new ArrayList<>();
    loop.execute(() -> all.addAll(queuePairs.queryAll()));
    return all;
  }

  public boolean hasRung() {
    return control.hasRung() || provider.hasRung();
  }

  /** Returns whether any had rung. */
  public boolean answerDoorbells() {
    boolean rung = hasRung();
    if (rung) {
      control.answer(doorbell);
      provider.answerDoorbells();
    }
    return rung;
  }

  @Override
  public LibraryReply execute(LibraryRequest request) {
    ByteBuffer data = request.data();
    StructValue header = UverbsAbi.HEADER.read(data, 0);
    int number = header.getInt("command");
    DeviceCommand<UverbsContext> command = COMMANDS.get(number);
    if (command == null) {
      throw UverbsCommands.unknown(number & ~EXTENDED);
    }
    boolean extended = (number & EXTENDED) != 0;
    int start = UverbsAbi.HEADER.size() + (extended ? UverbsAbi.EX_HEADER.size() : 0);
    if (data.limit() < start + command.struct().size()) {
      throw new ErrnoException(
          EINVAL, "%s: The command has only %d bytes.", command.verb(), data.limit());
    }
    // What a program posted before a command is on its way before that command runs.
    adapter.device().runLocked(() -> loop.execute(this::answerDoorbells));
    provider.onCommand();
    StructValue values = command.struct().read(data, start);
    data.position(start + command.struct().size());
    faults.checkServed(command.verb(), values);
    LibraryReply reply = command.run(this, values, request);
    faults.onVerb(command.verb());
    if (strict != null && reply.isSuccess()) {
      strict.onVerb(command.verb());
    }
    if (!extended) {
      return reply.to(command.responseAddress(values), 4 * header.getInt("out_words"));
    }
    StructValue more = UverbsAbi.EX_HEADER.read(data, UverbsAbi.HEADER.size());
    return reply.to(
        more.get("response"), 8 * (header.getInt("out_words") + more.getInt("provider_out_words")));
  }

  /** The checks of a completion queue, if the program is strict. */
  public @Nullable StrictCompletionQueue strictQueue(int handle) {
    return completionQueues.get(handle).strict;
  }

  LibraryReply start() {
    if (events != null) {
      throw new ErrnoException(EINVAL, "This file has a context already.");
    }
    StructValue providers = provider.contextResponse();
    events = EventPipe.forAsyncEvents(adapter.watcher(), loop);
    return LibraryReply.of(
            UverbsAbi.GET_CONTEXT_RESP.create().set("num_comp_vectors", 1), providers)
        .handing(events.programsEnd(), UverbsAbi.GET_CONTEXT_RESP.offsetOf("async_fd"));
  }

  /** The asynchronous events of the object that a command creates. */
  EventPipe.Source eventsOf(StructValue command) {
    if (events == null) {
      throw new ErrnoException(EINVAL, "This file has no context yet.");
    }
    return events.source(command.get("user_handle"));
  }

  @Override
  public PendingExplanations notes() {
    return notes;
  }

  public void onPortEvent(ServedAdapter of, AsyncEvent.Type type) {
    if (events != null && of.equals(adapter)) {
      events.source(1).send(UverbsCodes.of(type));
    }
  }

  @Override
  public void close() {
    if (events != null) {
      events.close();
    }
    if (strict != null) {
      strict.close();
    }
    provider.close();
    memory.regions.closeAll();
    destroySome(FIRST_DESTROYED);
  }

  private void destroySome(int most) {
    int left = xrcDomains.destroySome(sharedQueues.destroySome(queuePairs.destroySome(most)));
    if (memory.destroySome(completionQueues.destroySome(left)) == 0) {
      adapter
          .device()
          .timers()
          .create(() -> loop.execute(() -> destroySome(DESTROYED_AT_ONCE)))
          .startIn(DESTROY_PAUSE_NANOS);
      return;
    }
    heap.giveBack(HEAP_BYTES);
    heap.user().giveBack(OPEN_DEVICES, 1);
    adapter.device().conductor().offload(file::close, _ -> adapter.openFiles().giveBack());
  }
}
