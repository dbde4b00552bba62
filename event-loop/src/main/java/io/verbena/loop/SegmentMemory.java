package io.verbena.loop;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.memory.Memory;
import io.verbena.spi.VerbsErrors;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A Java program's own memory. Copies happen at once, and atomics are the CPU's. */
public record SegmentMemory(MemorySegment segment, @Nullable MemorySegment pinnedSegment)
    implements Memory {
  private static final VarHandle BYTE = JAVA_BYTE.varHandle();
  private static final VarHandle SHORT = ValueLayout.JAVA_SHORT.varHandle();
  private static final VarHandle INT = JAVA_INT.varHandle();
  private static final VarHandle WORD = JAVA_LONG.varHandle();
  private static final Thread OTHER_THREAD = Thread.ofVirtual().unstarted(() -> {});

  public SegmentMemory {
    checkShared(segment);
  }

  public SegmentMemory(MemorySegment segment) {
    this(segment, null);
  }

  @Override
  public Memory pinned() {
    return new SegmentMemory(segment, segment);
  }

  /** Refuses memory that only its owning thread may touch. */
  public static void checkShared(MemorySegment segment) {
    if (!segment.isAccessibleBy(OTHER_THREAD)) {
      throw VerbsErrors.invalid(
          "Cannot register %d bytes: they are of a confined arena, and the device's threads must reach them. Use Arena.ofShared(), Arena.ofAuto() or Device.allocate()."
              .formatted(segment.byteSize()));
    }
  }

  @Override
  public void read(long offset, MemorySegment to, long toOffset, int length) {
    try {
      MemorySegment.copy(segment, offset, to, toOffset, length);
      checked(0);
    } catch (IllegalStateException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public void write(long offset, MemorySegment from, long fromOffset, int length) {
    try {
      MemorySegment.copy(from, fromOffset, segment, offset, length);
      checked(0);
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
      checked(0);
    } catch (IllegalStateException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public long load(long offset, int width) {
    try {
      return checked(
          width == Long.BYTES
              ? (long) WORD.getVolatile(segment, offset)
              : Integer.toUnsignedLong((int) INT.getVolatile(segment, offset)));
    } catch (IllegalStateException | IllegalArgumentException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public void store(long offset, int width, long value) {
    try {
      switch (width) {
        case 1 -> BYTE.setVolatile(segment, offset, (byte) value);
        case 2 -> SHORT.setVolatile(segment, offset, (short) value);
        case 4 -> INT.setVolatile(segment, offset, (int) value);
        default -> WORD.setVolatile(segment, offset, value);
      }
      checked(0);
    } catch (IllegalStateException | IllegalArgumentException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public long compareAndSwap(long offset, int width, long compare, long swap) {
    try {
      return checked(
          width == Long.BYTES
              ? (long) WORD.compareAndExchange(segment, offset, compare, swap)
              : Integer.toUnsignedLong(
                  (int) INT.compareAndExchange(segment, offset, (int) compare, (int) swap)));
    } catch (IllegalStateException | IllegalArgumentException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public long fetchAndAdd(long offset, long add) {
    try {
      return checked((long) WORD.getAndAdd(segment, offset, add));
    } catch (IllegalStateException | IllegalArgumentException | InternalError e) {
      throw gone(e);
    }
  }

  @Override
  public void flush(long offset, long length, boolean persistent) {
    VarHandle.fullFence();
    try {
      if (persistent) {
        segment.asSlice(offset, length).force();
      }
    } catch (IllegalStateException | UnsupportedOperationException | UncheckedIOException e) {
      throw gone(e);
    }
  }

  @Override
  public void commit() {}

  @Override
  public boolean isAligned(long offset, int width) {
    return segment.maxByteAlignment() >= width
        ? (offset & (width - 1)) == 0
        : segment.isNative() && ((segment.address() + offset) & (width - 1)) == 0;
  }

  /**
   * Compiled code notes a fault in mapped memory and carries on; the JVM throws it at the thread's
   * next call into the VM, wherever that is. This makes such a call, so that it is thrown here.
   */
  private long checked(long result) {
    if (segment.isMapped()) {
      var _ = Thread.holdsLock(WORD);
    }
    return result;
  }

  private static Gone gone(Throwable cause) {
    return new Gone(
        switch (cause) {
          case InternalError _ -> "its mapped file has shrunk"; // How the JVM reports that fault.
          case IllegalArgumentException _ -> "it is not aligned as its addresses are";
          case UnsupportedOperationException _ -> "it is not a mapped file";
          case UncheckedIOException io -> "its file cannot be written (" + io.getMessage() + ")";
          default -> "its arena is closed";
        });
  }
}
