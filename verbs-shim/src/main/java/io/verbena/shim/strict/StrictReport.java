package io.verbena.shim.strict;

import io.verbena.linux.Libc;
import io.verbena.linux.SeqpacketSockets;
import io.verbena.shim.program.LibraryProtocol;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * One process's findings, on their way to the {@code verbena run --strict} of its job. A process
 * that has none on its host gets them with its next reply.
 */
final class StrictReport {
  private static final int MSG_NOSIGNAL = 0x4000;
  private static final int MOST_OF_EACH_CHECK = 8;
  private static final int MOST_NAME_CHARACTERS = 64;

  private final String program;
  private final List<String> excepted;

  private final Runnable onWaiting;
  private final Map<StrictCheck, Set<Object>> reported = new EnumMap<>(StrictCheck.class);
  private final List<String> waiting = new ArrayList<>();
  private int supervisor;
  private boolean hadTraffic;

  /** Takes the text of REQUEST_STRICT, and takes over its socket, which may be -1. */
  StrictReport(String request, int supervisor, Runnable onWaiting) {
    String[] parts = (request + "\0").split("\0", -1);
    program = parts[0].substring(0, Math.min(parts[0].length(), MOST_NAME_CHARACTERS));
    excepted = List.of(parts[1].toLowerCase(Locale.ROOT).split("[,\\s]+", -1));

    this.supervisor = supervisor;
    this.onWaiting = onWaiting;
  }

  boolean wants(StrictCheck check) {
    return !excepted.contains(check.label());
  }

  /** Reports a mistake, once for each object. */
  void add(StrictCheck check, Object object, Supplier<String> sentences) {
    if (wants(check)) {
      Set<Object> objects = reported.computeIfAbsent(check, _ -> new HashSet<>());
      if (objects.size() < MOST_OF_EACH_CHECK && objects.add(object)) {
        send(LibraryProtocol.REPORT_FINDING, check, sentences.get());
      }
    }
  }

  void addLeak(String sentence) {
    if (wants(StrictCheck.LEAKS)) {
      send(LibraryProtocol.REPORT_LEAK, StrictCheck.LEAKS, sentence);
    }
  }

  void noteTraffic() {
    if (!hadTraffic && supervisor >= 0) {
      tellSupervisor(String.valueOf(LibraryProtocol.REPORT_TRAFFIC));
    }
    hadTraffic = true;
  }

  private void send(char kind, StrictCheck check, String sentences) {
    String line = "strict (%s): %s: %s".formatted(check.label(), program, sentences);
    if (supervisor >= 0) {
      tellSupervisor(kind + line);
    } else {
      waiting.add(line);
      onWaiting.run();
    }
  }

  /** The socket has room for all that a process can be told, so this never waits. */
  private void tellSupervisor(String message) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment bytes = arena.allocateFrom(message);
      Libc.call(
          "send",
          supervisor,
          bytes.address(),
          bytes.byteSize() - 1,
          SeqpacketSockets.DONT_WAIT | MSG_NOSIGNAL);
    }
  }

  boolean hasFindings() {
    return !reported.isEmpty();
  }

  List<String> takeWaiting() {
    List<String> taken = List.copyOf(waiting);
    waiting.clear();
    return taken;
  }

  /**
   * A dead program's objects go a few at a time, and may report after its socket's number is
   * reused.
   */
  void close() {
    Libc.close(supervisor);
    supervisor = -1;
  }
}
