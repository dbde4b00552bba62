package io.verbena.shim.program;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.engine.Conductor;
import io.verbena.linux.Libc;
import io.verbena.memory.Memory;
import io.verbena.timer.Timers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Knows which of a process's pages can be copied without waiting for swap, a file server or a
 * userfaultfd, and has the conductor fetch the others. What it has seen holds for a short time.
 */
final class PageResidency {
  private static final int PAGE_SHIFT = Integer.numberOfTrailingZeros(Libc.call("getpagesize"));
  private static final MemorySegment PREAD = Libc.function("pread");

  /** A chunk has one bit of a long for each page. */
  private static final int CHUNK_PAGES = Long.SIZE;

  private static final int CHUNKS = 256;
  private static final long VALID_NANOS = 20_000_000;
  private static final long READ_AHEAD_BYTES = 4 << 20;

  /** Pages that could not be fetched are tried anyway for so long, and fail with their reason. */
  private static final long FETCHED_NANOS = 2_000_000_000;

  private final int pagemap;
  private final ProcessMemory memory;
  private final Conductor conductor;
  private final Timers timers;
  private final MemorySegment entries = Libc.allocate(CHUNK_PAGES * Long.BYTES);
  private final long[] chunks = new long[CHUNKS];
  private final long[] present = new long[CHUNKS];
  private final long[] validUntil = new long[CHUNKS];
  private final Set<Runnable> waiters = new LinkedHashSet<>();
  private final Memory.Absent absent = new Memory.Absent(waiters::add);
  private boolean fetching;
  private boolean readingAhead;
  private long failedPage = -1;
  private long failedUntil;

  /** With no {@code pagemap}, which is -1, every page counts as resident. */
  PageResidency(int pagemap, ProcessMemory memory, Conductor conductor, Timers timers) {
    this.pagemap = pagemap;
    this.memory = memory;
    this.conductor = conductor;
    this.timers = timers;
  }

  /**
   * Throws {@link Memory.Absent} for a range that is not resident, in a region that ends at {@code
   * limit}.
   */
  void check(long start, long end, long limit) {
    for (long page = start >>> PAGE_SHIFT; page <= (end - 1) >>> PAGE_SHIFT; page++) {
      long chunk = page / CHUNK_PAGES;
      int slot = (int) (chunk % CHUNKS);
      boolean known = chunks[slot] == chunk && timers.now() < validUntil[slot];
      if (!known || (present[slot] >>> page & 1) == 0) {
        chunks[slot] = chunk;
        present[slot] = readChunk(chunk, entries);
        validUntil[slot] = timers.now() + VALID_NANOS;
        if ((present[slot] >>> page & 1) == 0) {
          if (page == failedPage && timers.now() < failedUntil) {
            return; // The copy fails at this page, so the later ones need not come.
          }
          fetch(page, limit);
          throw absent;
        }
      }
    }
  }

  private long readChunk(long chunk, MemorySegment into) {
    long bytes = into.byteSize();
    if (pagemap < 0
        || Libc.bare(PREAD, pagemap, into.address(), bytes, chunk * bytes, 0) != bytes) {
      return -1;
    }
    long bits = 0;
    for (int page = 0; page < CHUNK_PAGES; page++) {
      bits |= (into.getAtIndex(JAVA_LONG, page) >>> 63) << page;
    }
    return bits;
  }

  /** The pages that follow are fetched apart, since waiting for those must hold nothing up. */
  private void fetch(long page, long limit) {
    long address = page << PAGE_SHIFT;
    if (!fetching) {
      conductor.offload(
          () -> fetchAll(address, address + 1), failures -> onFetched(page, failures.get() > 0));
      fetching = true;
    }
    if (!readingAhead) {
      conductor.offload(
          () -> fetchAll(address, Math.min(limit, address + READ_AHEAD_BYTES)),
          _ -> readingAhead = false);
      readingAhead = true;
    }
  }

  private void onFetched(long page, boolean failed) {
    fetching = false;
    if (failed) {
      failedPage = page;
      failedUntil = timers.now() + FETCHED_NANOS;
    }
    List<Runnable> ready = List.copyOf(waiters);
    waiters.clear();
    ready.forEach(Runnable::run);
  }

  /** Waits for every page of a range, on the conductor. Returns how many are still not resident. */
  int fetchAll(long start, long end) {
    int failures = 0;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment into = arena.allocate(entries.byteSize(), Long.BYTES);
      long last = (end - 1) >>> PAGE_SHIFT;
      for (long first = start >>> PAGE_SHIFT;
          first <= last;
          first = (first | (CHUNK_PAGES - 1)) + 1) {
        long count = Math.min(CHUNK_PAGES - first % CHUNK_PAGES, last - first + 1);
        long wanted = -1L >>> (CHUNK_PAGES - count) << first;
        long chunk = first / CHUNK_PAGES;
        long missing = wanted & ~readChunk(chunk, into);
        for (long left = missing; left != 0; left &= left - 1) {
          memory.touch((chunk * CHUNK_PAGES + Long.numberOfTrailingZeros(left)) << PAGE_SHIFT);
        }
        failures += missing == 0 ? 0 : Long.bitCount(wanted & ~readChunk(chunk, into));
      }
    }
    return failures;
  }

  /** The process has discarded some pages. */
  void forget() {
    Arrays.fill(validUntil, 0);
  }

  void close() {
    Libc.close(pagemap);
  }
}
