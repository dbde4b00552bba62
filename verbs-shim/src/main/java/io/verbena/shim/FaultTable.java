package io.verbena.shim;

import static io.verbena.linux.Errno.EINVAL;
import static io.verbena.linux.Errno.ENOENT;
import static io.verbena.linux.Errno.ENOMEM;

import io.verbena.fault.FaultRule;
import io.verbena.linux.ErrnoException;
import io.verbena.shim.FaultRequest.Action;
import io.verbena.shim.FaultRequest.Selection;
import io.verbena.shim.program.ClientProcess;
import io.verbena.shim.uverbs.ContextFaults;
import io.verbena.shim.uverbs.UverbsContext;
import io.verbena.timer.Timers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The faults that users have asked for: whom each selects, and when it begins and ends. */
final class FaultTable {
  private static final int MOST_FOR_A_USER = 1024;

  private final class Entry {
    final FaultRequest request;
    final ClientIdentity owner;

    /** The one process that it is for, and ends with; or null. */
    final @Nullable ClientProcess process;

    final FaultRule rule;
    final Timers.Timer timer = server.device.timers().create(() -> advance(this));
    boolean active;

    Entry(FaultRequest request, ClientIdentity owner, @Nullable ClientProcess process) {
      this.request = request;
      this.owner = owner;
      this.process = process;
      rule =
          new FaultRule(
              request.impairment,
              request.selection.peer(),
              request.seed,
              held.computeIfAbsent(owner.uid(), _ -> new FaultRule.HeldBytes()));
    }

    boolean selects(ClientProcess program) {
      String name = request.selection.program();
      return owner.maySee(program)
          && (process != null
              ? process.equals(program)
              : name.isEmpty() || name.equals(program.name()));
    }

    boolean selects(ClientProcess program, String interfaceName) {
      String wanted = request.selection.interfaceName();
      return (wanted.isEmpty() || wanted.equals(interfaceName)) && selects(program);
    }

    boolean selects(UverbsContext context) {
      return selects(context.opener(), context.interfaceName());
    }
  }

  private final AdapterServer server;
  private final List<UverbsContext> contexts;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<Integer, FaultRule.HeldBytes> held = new HashMap<>();
  private @Nullable CmMessageFaults cmFaults;

  /** Makes a table for the open devices in a list that the server keeps. */
  FaultTable(AdapterServer server, List<UverbsContext> contexts) {
    this.server = server;
    this.contexts = contexts;
  }

  /** Serves {@code verbena fault}. Another user's program is as good as unknown. */
  FaultStatus serve(String words, ClientIdentity client) {
    FaultRequest request = parse(() -> new FaultRequest(words));
    switch (request.action) {
      case LIST -> {}
      case UP, CLEAR ->
          remove(
              entry ->
                  manages(client, entry)
                      && (request.action == Action.CLEAR || entry.request.action == Action.DOWN)
                      && (request.selection.equals(Selection.ALL)
                          || request.selection.equals(entry.request.selection)));
      default -> add(new Entry(request, client, processOf(request.selection, client)), true);
    }
    return new FaultStatus(
        (int) ProcessHandle.current().pid(),
        entries.stream().filter(entry -> manages(client, entry)).map(this::describe).toList());
  }

  /** Serves {@code run --fault}, for a process that has opened nothing yet. */
  void serveOwn(String faults, ClientIdentity client, ClientProcess program) {
    for (FaultRequest request : parse(() -> FaultRequest.atRun(faults))) {
      add(new Entry(request, client, program), false);
    }
  }

  private static <T> T parse(Supplier<T> reader) {
    try {
      return reader.get();
    } catch (IllegalArgumentException e) {
      throw new ErrnoException(EINVAL, "--fault: %s", String.valueOf(e.getMessage()));
    }
  }

  private static boolean manages(ClientIdentity client, Entry entry) {
    return client.uid() == 0 || client.uid() == entry.owner.uid();
  }

  /** The process that a process ID or a queue pair number names. */
  private @Nullable ClientProcess processOf(Selection selection, ClientIdentity client) {
    Stream<ClientProcess> candidates = server.programs.all().stream();
    if (selection.queuePair() != 0) {
      candidates =
          contexts.stream()
              .filter(
                  context ->
                      context.queuePairs().stream()
                          .anyMatch(pair -> pair.number() == selection.queuePair()))
              .map(UverbsContext::opener);
    } else if (!selection.program().matches("\\d+")) {
      return null;
    }
    String program = selection.program();
    return candidates
        .filter(client::maySee)
        .filter(
            one ->
                program.isEmpty()
                    || program.equals(Integer.toString(one.pid()))
                    || program.equals(one.name()))
        .findFirst()
        .orElseThrow(
            () ->
                new ErrnoException(
                    ENOENT,
                    "No program of yours %s. `verbena status` lists them.",
                    selection.queuePair() == 0
                        ? "that uses RDMA is process " + program
                        : "%shas QP 0x%06x"
                            .formatted(
                                program.isEmpty() ? "" : "that is " + program + " ",
                                selection.queuePair())));
  }

  private void add(Entry entry, boolean byCommand) {
    String interfaceName = entry.request.selection.interfaceName();
    List<String> known =
        server.source.lists().stream()
            .flatMap(list -> list.adapters().stream())
            .map(adapter -> adapter.link().name())
            .distinct()
            .toList();
    if (!interfaceName.isEmpty() && !known.contains(interfaceName)) {
      throw new ErrnoException(
          ENOENT,
          "No device is on '%s'. The interfaces are %s.",
          interfaceName,
          String.join(", ", known));
    }
    if (entries.stream().filter(other -> other.owner.uid() == entry.owner.uid()).count()
        >= MOST_FOR_A_USER) {
      throw new ErrnoException(
          ENOMEM,
          "A user can have %d faults at once. `verbena fault clear` ends them.",
          MOST_FOR_A_USER);
    }
    if (byCommand && entry.request.isOneOff() && entry.request.afterNanos == 0) {
      if (strike(entry) == 0) {
        throw new ErrnoException(
            ENOENT,
            "That selects no %s of yours that still works. `verbena status` lists them.",
            entry.request.action == Action.ERROR ? "queue pair" : "open device");
      }
      return;
    }
    entries.add(entry);
    if (entry.request.afterNanos == 0) {
      advance(entry);
    } else {
      entry.timer.startIn(entry.request.afterNanos);
    }
  }

  /** The time has come for a fault to begin, or to end. */
  private void advance(Entry entry) {
    if (entry.request.isOneOff()) {
      strike(entry);
      remove(entry::equals);
    } else if (entry.active) {
      remove(entry::equals);
    } else {
      entry.active = true;
      entry.timer.startIn(entry.request.forNanos);
      apply();
    }
  }

  /** Returns how many queue pairs, or open devices, have failed. */
  private int strike(Entry entry) {
    Selection selection = entry.request.selection;
    AtomicInteger failed = new AtomicInteger();
    for (UverbsContext context : contexts) {
      if (entry.selects(context)) {
        context
            .loop()
            .execute(
                () ->
                    failed.addAndGet(
                        entry.request.action == Action.FATAL
                            ? context.faults().failDevice()
                            : context
                                .faults()
                                .failQueuePairs(selection.queuePair(), selection.peer())));
      }
    }
    return failed.get();
  }

  private void remove(Predicate<Entry> which) {
    List<Entry> ending = entries.stream().filter(which).toList();
    for (Entry entry : ending) {
      entry.timer.release();
      entry.rule.end();
    }
    if (entries.removeAll(ending)) {
      apply();
    }
  }

  void onEnded(ClientProcess program) {
    remove(entry -> program.equals(entry.process));
  }

  private void apply() {
    contexts.forEach(context -> context.loop().execute(() -> applyTo(context)));
    if (entries.isEmpty() != (cmFaults == null)) {
      cmFaults = entries.isEmpty() ? null : new CmMessageFaults(server, this::rulesOf);
      server.device.mads().filter(cmFaults);
    }
  }

  /** Gives an open device, new or not, the faults that select it. */
  void applyTo(UverbsContext context) {
    context
        .faults()
        .set(
            entries.stream()
                .filter(entry -> entry.active && entry.selects(context))
                .map(
                    entry ->
                        new ContextFaults.Applied(
                            entry.rule,
                            entry.request.selection.queuePair(),
                            entry.request.action == Action.DOWN,
                            entry.request.toString()))
                .toList());
  }

  /** The rules for a program's connection manager messages on an interface. */
  private List<FaultRule> rulesOf(ClientProcess program, String interfaceName) {
    return entries.stream()
        .filter(
            entry ->
                entry.active
                    && entry.request.selection.queuePair() == 0
                    && entry.selects(program, interfaceName))
        .map(entry -> entry.rule)
        .toList();
  }

  private FaultStatus.InjectedFault describe(Entry entry) {
    return new FaultStatus.InjectedFault(
        entry.request.toString(),
        entry.active,
        entry.rule.packets(),
        entry.rule.dropped(),
        server.programs.all().stream().filter(entry::selects).map(ClientProcess::pid).toList());
  }
}
