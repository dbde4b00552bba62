package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.queue.Wqe;
import io.verbena.shim.abi.RxeAbi;
import java.lang.foreign.MemorySegment;

/** Copies scatter and gather lists out of a ring. */
final class SgeListReader {
  static final int ENTRY_BYTES = RxeAbi.SGE.size();

  private static final int LENGTH = RxeAbi.SGE.offsetOf("length");
  private static final int KEY = RxeAbi.SGE.offsetOf("lkey");

  private SgeListReader() {}

  /** Adds the entries at an offset to a request, up to {@code mostBytes} in all. */
  static void copy(MemorySegment ring, long at, int entries, long mostBytes, Wqe into) {
    for (long entry = at; entry < at + (long) entries * ENTRY_BYTES; entry += ENTRY_BYTES) {
      long length = Integer.toUnsignedLong(ring.get(JAVA_INT, entry + LENGTH));
      into.add(
          ring.get(JAVA_LONG, entry),
          Math.min(length, mostBytes - into.length()),
          ring.get(JAVA_INT, entry + KEY));
    }
  }
}
