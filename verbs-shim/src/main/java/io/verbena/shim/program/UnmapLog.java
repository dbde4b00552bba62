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
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.shim.os.SharedMemoryFile;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** The daemon's end of a process's {@code struct unmap_log}. Nothing in it is trusted. */
final class UnmapLog {
  /** Takes a range that has lost its pages. */
  interface Listener {
    /** It concerns the first {@code regions} that the process registered. */
    void unmapped(long start, long end, long regions);
  }

  private static final VarHandle LONG = JAVA_LONG.varHandle();

  private final SharedMemoryFile file =
      SharedMemoryFile.create("verbena-unmap-log", LOG_BYTES, LOG_BYTES);
  private final MemorySegment memory = file.memory();
  private final Listener listener;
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

  /** Until {@link #endCopy}, the process unmaps nothing that {@link #read} has not shown. */
  void beginCopy() {
    if (copies % 2 == 0) {
      LONG.setVolatile(memory, (long) COPIES_IN_LOG, ++copies);
    }
  }

  void endCopy() {
    if (copies % 2 == 1) {
      LONG.setRelease(memory, (long) COPIES_IN_LOG, ++copies);
    }
  }

  /** Hands on what has been unmapped. Returns whether a range is being unmapped even now. */
  boolean read(long start, long end) {
    long waiting = get(TICKETS_IN_LOG) - consumed;
    return waiting != 0 && readEntries(Math.clamp(waiting, 0, MAX_UNMAPPINGS), start, end);
  }

  /** An entry behind an unfinished one is handed on each time, which does no harm. */
  private boolean readEntries(int count, long start, long end) {
    boolean overlaps = false;
    long first = consumed;
    for (long ticket = first; ticket < first + count; ticket++) {
      long at = ENTRIES_IN_LOG + ticket % MAX_UNMAPPINGS * 4 * Long.BYTES;
      long phase = get(at) - ticket * UNMAPPING_PHASES;
      if (phase == UNMAPPING_DONE) {
        long from = get(at + 8);
        if (from >= 0 && from < get(at + 16)) {
          listener.unmapped(from, get(at + 16), get(at + 24));
        }
        consumed += ticket == consumed ? 1 : 0;
      } else if (phase == UNMAPPING_BEGUN) {
        overlaps |= start < get(at + 16) && Long.compareUnsigned(get(at + 8), end) < 0;
      }
    }
    LONG.setRelease(memory, (long) CONSUMED_IN_LOG, consumed);
    return overlaps;
  }

  void close() {
    endCopy();
    setRegions(0, 0);
    var _ = file.unmap();
  }
}
