package io.verbena.shim.program;

import io.verbena.linux.Libc;
import io.verbena.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * A ring and its doorbell record, in a program's private memory. They are guarded as registered
 * memory is, so any access may throw a {@link Memory.Fault}.
 */
public final class QueueMemory {
  /** A record is two big-endian words. */
  private static final int RECORD_BYTES = 2 * Integer.BYTES;

  private static final ValueLayout.OfInt WORD =
      ValueLayout.JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

  private final RegionMemory ring;
  private final RegionMemory record;
  private final MemorySegment word = Libc.allocate(Integer.BYTES);

  /** Has a slow step, and refuses memory that the program could not write itself. */
  public QueueMemory(LibraryRequest request, long start, long length, long recordAddress) {
    ClientProcess program = request.program();
    var _ =
        request
            .slowSteps()
            .await(
                "queue",
                program,
                () ->
                    () ->
                        program.checkAndFetch(start, length, true)
                            + program.checkAndFetch(recordAddress, RECORD_BYTES, true));
    ring = program.regions().add(start, length, false);
    record = program.regions().add(recordAddress, RECORD_BYTES, false);
  }

  public long recordAddress() {
    return record.start;
  }

  public void read(long offset, MemorySegment to, long at, int length) {
    ring.copyAside(false, addressOf(offset, length), to, at, length);
  }

  /** The last byte lands last. */
  public void write(long offset, MemorySegment from, int length) {
    ring.copyAside(true, addressOf(offset, length), from, 0, length);
  }

  private long addressOf(long offset, int length) {
    return ring.start + Objects.checkFromIndexSize(offset, length, ring.end - ring.start);
  }

  /** Reads word 0 or 1 of the doorbell record. */
  public int readRecord(int index) {
    record.copyAside(false, record.start + (long) index * Integer.BYTES, word, 0, Integer.BYTES);
    return word.get(WORD, 0);
  }

  public void writeRecord(int index, int value) {
    word.set(WORD, 0, value);
    record.copyAside(true, record.start + (long) index * Integer.BYTES, word, 0, Integer.BYTES);
  }

  public void close() {
    ring.close();
    record.close();
  }
}
