package io.verbena.memory;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/** A Java program's own memory. Copies happen at once, and atomics are the CPU's. */
public record SegmentMemory(MemorySegment segment) implements Memory {
  private static final VarHandle WORD = JAVA_LONG.varHandle();

  @Override
  public void read(long offset, MemorySegment to, long toOffset, int length) {
    try {
      MemorySegment.copy(segment, offset, to, toOffset, length);
    } catch (IllegalStateException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public void write(long offset, MemorySegment from, long fromOffset, int length) {
    try {
      MemorySegment.copy(from, fromOffset, segment, offset, length);
    } catch (IllegalStateException | InternalError e) {
      throw gone(e);
    }
  }

  /** Programs spin on a message's last byte or word, and a bulk copy stores in any order. */
  @Override
  public void writeLast(long offset, MemorySegment from, long fromOffset, int length) {
    int head = length - (length >= Long.BYTES ? Long.BYTES : 1);
    try {
      MemorySegment.copy(from, fromOffset, segment, offset, head);
      VarHandle.releaseFence();
      if (length >= Long.BYTES) {
        long tail = from.get(ValueLayout.JAVA_LONG_UNALIGNED, fromOffset + head);
        segment.set(ValueLayout.JAVA_LONG_UNALIGNED, offset + head, tail);
      } else {
        segment.set(JAVA_BYTE, offset + head, from.get(JAVA_BYTE, fromOffset + head));
      }
    } catch (IllegalStateException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public long compareAndSwap(long offset, long compare, long swap) {
    try {
      return (long) WORD.compareAndExchange(segment, offset, compare, swap);
    } catch (IllegalStateException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public long fetchAndAdd(long offset, long add) {
    try {
      return (long) WORD.getAndAdd(segment, offset, add);
    } catch (IllegalStateException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public void commit() {}

  /** The JVM reports a fault in mapped memory as an InternalError. */
  private static Gone gone(Throwable cause) {
    return new Gone(
        cause instanceof InternalError ? "its mapped file has shrunk" : "its arena is closed");
  }
}
