package io.verbena.shim.program;

import static io.verbena.shim.program.LibraryProtocol.CONSUMED_IN_LOG;
import static io.verbena.shim.program.LibraryProtocol.COPIES_IN_LOG;
import static io.verbena.shim.program.LibraryProtocol.ENTRIES_IN_LOG;
import static io.verbena.shim.program.LibraryProtocol.LIVE_IN_LOG;
import static io.verbena.shim.program.LibraryProtocol.LOG_BYTES;
import static io.verbena.shim.program.LibraryProtocol.MAX_UNMAPPINGS;
import static io.verbena.shim.program.LibraryProtocol.REGISTERED_IN_LOG;
import static io.verbena.shim.program.LibraryProtocol.TICKETS_IN_LOG;
import static io.verbena.shim.program.LibraryProtocol.UNMAPPING_BEGUN;
import static io.verbena.shim.program.LibraryProtocol.UNMAPPING_DONE;
import static io.verbena.shim.program.LibraryProtocol.UNMAPPING_PHASES;
import static io.verbena.shim.program.LibraryProtocol.UNMAPPING_REPORTED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.shim.os.SharedMemoryFile;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The daemon's end of a process's {@code struct unmap_log}. Nothing in it is trusted. */
final class UnmapLog {
  /** Takes a range that has lost its pages. */
  interface Listener {
    /** It concerns the first {@code regions} that the process registered. */
    void unmapped(long start, long end, long regions);
  }

  /** The calls under way whose ranges have one end, and the lowest of their starts. */
  private record Calls(long start, long count) {
    Calls plus(Calls other) {
      return new Calls(Math.min(start, other.start), count + other.count);
    }

    @Nullable Calls lessOne() {
      return count == 1 ? null : new Calls(start, count - 1);
    }
  }

  /** Beyond so many calls at once, one that begins is taken to succeed. */
  private static final int MOST_PENDING = 1024;

  private static final VarHandle LONG = JAVA_LONG.varHandle();

  private final SharedMemoryFile file =
      SharedMemoryFile.create("verbena-unmap-log", LOG_BYTES, LOG_BYTES);
  private final MemorySegment memory = file.memory();
  private final Listener listener;
  private final NavigableMap<Long, Calls> pending = new TreeMap<>();
  private final long[] takenStates = new long[MAX_UNMAPPINGS];
  private long consumed;
  private long copies;

  UnmapLog(Listener listener) {
    this.listener = listener;
  }

  int descriptor() {
    return file.descriptor();
  }

  private long get(long at) {
    return (long) LONG.getVolatile(memory, at);
  }

  /** With no live region, the library's hooks do nothing. */
  void setRegions(long registered, long live) {
    LONG.setVolatile(memory, (long) REGISTERED_IN_LOG, registered);
    LONG.setVolatile(memory, (long) LIVE_IN_LOG, live);
  }

  boolean isCopying() {
    return copies % 2 == 1;
  }

  /** Until {@link #endCopy}, the process unmaps nothing that {@link #read} has not shown. */
  void beginCopy() {
    if (!isCopying()) {
      LONG.setVolatile(memory, (long) COPIES_IN_LOG, ++copies);
    }
  }

  void endCopy() {
    if (isCopying()) {
      LONG.setRelease(memory, (long) COPIES_IN_LOG, ++copies);
    }
  }

  /** Hands on what has been unmapped. Returns whether a range is being unmapped even now. */
  boolean read(long start, long end) {
    long waiting = get(TICKETS_IN_LOG) - consumed;
    if (waiting != 0) {
      readEntries(Math.clamp(waiting, 0, MAX_UNMAPPINGS));
    }
    return !pending.isEmpty()
        && pending.tailMap(start, false).values().stream().anyMatch(calls -> calls.start < end);
  }

  /** An entry may be written before an earlier one, and is then taken first. */
  private void readEntries(int count) {
    long first = consumed;
    for (long ticket = first; ticket < first + count; ticket++) {
      int slot = (int) (ticket % MAX_UNMAPPINGS);
      long at = ENTRIES_IN_LOG + slot * 4L * Long.BYTES;
      long state = get(at);
      long phase = state - ticket * UNMAPPING_PHASES;
      if (phase >= UNMAPPING_BEGUN && phase <= UNMAPPING_REPORTED) {
        if (takenStates[slot] != state) {
          take(phase, get(at + 8), get(at + 16), get(at + 24));
          takenStates[slot] = state;
        }
        consumed += ticket == consumed ? 1 : 0;
      }
    }
    LONG.setRelease(memory, (long) CONSUMED_IN_LOG, consumed);
  }

  private void take(long phase, long start, long end, long regions) {
    if (phase == UNMAPPING_BEGUN && pending.size() < MOST_PENDING) {
      pending.merge(end, new Calls(start, 1), Calls::plus);
      return;
    }
    if (start >= 0 && start < end) {
      listener.unmapped(start, end, regions);
    }
    if (phase == UNMAPPING_DONE) {
      pending.computeIfPresent(end, (_, calls) -> calls.lessOne());
    }
  }

  void close() {
    endCopy();
    setRegions(0, 0);
    var _ = file.unmap();
  }
}
