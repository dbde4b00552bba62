package io.verbena.memory;

import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The bytes behind a region. Where touching them costs a system call, an implementation may queue
 * the calling thread's reads and writes until {@link #commit}; the engine commits before it reuses
 * a packet buffer, sends it, or reports success. Any method may throw a {@link Fault}.
 */
public interface Memory {
  /** An access has failed. */
  abstract sealed class Fault extends RuntimeException {
    private Fault(String why) {
      super(why, null, false, false);
    }
  }

  /** The memory is no longer there. */
  final class Gone extends Fault {
    private final int landed;

    public Gone(String why) {
      this(why, -1);
    }

    private Gone(String why, int landed) {
      super(why);
      this.landed = landed;
    }

    /**
     * The same fault of a queued copy, when so many of the bytes since the last commit have landed.
     */
    public Gone ofQueuedCopy(int landedBytes) {
      return new Gone(String.valueOf(getMessage()), landedBytes);
    }

    /** Whether it may be the fault of any queued copy, and not of the access that threw it. */
    public boolean isOfQueuedCopy() {
      return landed >= 0;
    }

    /** How many of the bytes that were queued since the last commit are known to have landed. */
    public int landedBytes() {
      return Math.max(0, landed);
    }
  }

  /** The access would block, so it has had no effect. {@link #commit} never throws this. */
  final class Absent extends Fault {
    private final Consumer<Runnable> waiters;

    /** Makes a fault whose {@code waiters} takes what is to run, in the engine, when it is over. */
    public Absent(Consumer<Runnable> waiters) {
      super("it is being paged in");
      this.waiters = waiters;
    }

    public void whenPresent(Runnable retry) {
      waiters.accept(retry);
    }
  }

  /** Memories with the same answer share their queue of copies, and so one commit. */
  default Object queue() {
    return this;
  }

  void read(long offset, MemorySegment to, long toOffset, int length);

  void write(long offset, MemorySegment from, long fromOffset, int length);

  /**
   * Reads one range into {@code count} parts of {@code length} bytes that lie {@code stride} apart.
   */
  default void readRun(long offset, MemorySegment to, long at, int length, int stride, int count) {
    for (int index = 0; index < count; index++) {
      read(offset + (long) index * length, to, at + (long) index * stride, length);
    }
  }

  /** Writes one range from such parts. */
  default void writeRun(
      long offset, MemorySegment from, long at, int length, int stride, int count) {
    for (int index = 0; index < count; index++) {
      write(offset + (long) index * length, from, at + (long) index * stride, length);
    }
  }

  /** The same memory, with the promise that it is native and stays until it is deregistered. */
  default Memory pinned() {
    return this;
  }

  /**
   * The bytes themselves, if native code may read them. Otherwise an arena could close under it.
   */
  default @Nullable MemorySegment pinnedSegment() {
    return null;
  }

  /** Writes the end of a message. Its last bytes become visible after all that came before. */
  void writeLast(long offset, MemorySegment from, long fromOffset, int length);

  // The rest happen at once, and nothing is queued when they are called. Values are unsigned, in
  // this host's byte order, and at an address that is a multiple of their width.

  /** Whether the memory itself is aligned there, so that the calls below can be made. */
  boolean isAligned(long offset, int width);

  /** Reads 4 or 8 bytes in one piece. */
  long load(long offset, int width);

  /** Writes 1, 2, 4 or 8 bytes in one piece. */
  void store(long offset, int width, long value);

  /** Returns the old value of 4 or 8 bytes. */
  long compareAndSwap(long offset, int width, long compare, long swap);

  /** Returns the old value of 8 bytes. */
  long fetchAndAdd(long offset, long add);

  /**
   * Makes earlier writes visible to every reader, and if {@code persistent} durable too. That
   * blocks, so the conductor does it.
   */
  void flush(long offset, long length, boolean persistent);

  /**
   * Faults a range in without changing it, and waits. Called outside the engine. This default takes
   * a word of each page, so it needs a {@link #fetchAndAdd} that is atomic against the program's
   * own stores.
   */
  default void prefetch(long offset, long length, boolean write) {
    long end = offset + length;
    long first = offset;
    while (first < offset + Long.BYTES && !isAligned(first, Long.BYTES)) {
      first++;
    }
    long last = first + ((end - first - Long.BYTES) & -Long.BYTES);
    for (long at = first;
        last >= first && at < last + 4096 && isAligned(first, Long.BYTES);
        at += 4096) {
      var _ = write ? fetchAndAdd(Math.min(at, last), 0) : load(Math.min(at, last), Long.BYTES);
    }
  }

  void commit();
}
