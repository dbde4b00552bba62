package io.verbena.memory;

import java.lang.foreign.MemorySegment;

/**
 * The bytes behind a region. Where touching them costs a system call, an implementation may queue
 * the calling thread's reads and writes until {@link #commit}; the engine commits before it reuses
 * a packet buffer, sends it, or reports success. Any method may throw {@link Gone}.
 */
public interface Memory {
  /** The memory is no longer there. */
  final class Gone extends RuntimeException {
    public Gone(String why) {
      super(why, null, false, false);
    }
  }

  void read(long offset, MemorySegment to, long toOffset, int length);

  void write(long offset, MemorySegment from, long fromOffset, int length);

  /** Writes the end of a message. Its last bytes become visible after all that came before. */
  void writeLast(long offset, MemorySegment from, long fromOffset, int length);

  /** Returns the old value of an aligned word. Nothing is queued when this is called. */
  long compareAndSwap(long offset, long compare, long swap);

  /** Returns the old value of an aligned word. Nothing is queued when this is called. */
  long fetchAndAdd(long offset, long add);

  void commit();
}
