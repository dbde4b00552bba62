package io.verbena.loop;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.Libc;
import io.verbena.memory.Memory;
import io.verbena.spi.VerbsErrors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * This process's whole address space, for an implicit on-demand region. The kernel makes each copy,
 * so a wrong address is an error and not a crash. Atomics are a read and then a write: they hold
 * among the operations on such regions, and no further.
 */
public final class AddressSpaceMemory implements Memory {
  private static final int MADV_POPULATE_READ = 22;
  private static final int MADV_POPULATE_WRITE = 23;
  private static final Object ATOMICS = new Object();

  private final long pid = ProcessHandle.current().pid();

  /** Refuses where the kernel makes no such copies. */
  public AddressSpaceMemory() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment word = arena.allocate(JAVA_LONG);
      if (!Libc.has("process_vm_readv")
          || transfer("process_vm_readv", word.address(), word, arena) < 0) {
        throw VerbsErrors.unsupported(
            "Implicit on-demand paging needs Linux's process_vm_readv, which this process may not call. Register each segment.");
      }
    }
  }

  private int transfer(String call, long address, MemorySegment local, Arena arena) {
    long ours = arena.allocateFrom(JAVA_LONG, local.address(), local.byteSize()).address();
    long theirs = arena.allocateFrom(JAVA_LONG, address, local.byteSize()).address();
    return Libc.call(call, pid, ours, 1, theirs, 1, 0);
  }

  private void copy(boolean write, long address, MemorySegment part) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment local = part.isNative() ? part : arena.allocate(part.byteSize()).copyFrom(part);
      if (transfer(write ? "process_vm_writev" : "process_vm_readv", address, local, arena)
          != part.byteSize()) {
        throw unmapped(write, address, part.byteSize());
      }
      if (!write && !part.isNative()) {
        part.copyFrom(local);
      }
    }
  }

  private static Gone unmapped(boolean write, long address, long length) {
    return new Gone(
        "%d bytes at 0x%x are not all mapped for %s"
            .formatted(length, address, write ? "writing" : "reading"));
  }

  @Override
  public void read(long offset, MemorySegment to, long toOffset, int length) {
    copy(false, offset, to.asSlice(toOffset, length));
  }

  @Override
  public void write(long offset, MemorySegment from, long fromOffset, int length) {
    copy(true, offset, from.asSlice(fromOffset, length));
  }

  @Override
  public void writeLast(long offset, MemorySegment from, long fromOffset, int length) {
    int head = length - (length >= Long.BYTES ? Long.BYTES : 1);
    write(offset, from, fromOffset, head);
    write(offset + head, from, fromOffset + head, length - head);
  }

  @Override
  public boolean isAligned(long offset, int width) {
    return (offset & (width - 1)) == 0;
  }

  // Both our platforms are little-endian, so a narrow value is a word's first bytes.

  @Override
  public long load(long offset, int width) {
    long[] word = new long[1];
    read(offset, MemorySegment.ofArray(word), 0, width);
    return word[0];
  }

  @Override
  public void store(long offset, int width, long value) {
    write(offset, MemorySegment.ofArray(new long[] {value}), 0, width);
  }

  @Override
  public long compareAndSwap(long offset, int width, long compare, long swap) {
    synchronized (ATOMICS) {
      long old = load(offset, width);
      if (old == compare) {
        store(offset, width, swap);
      }
      return old;
    }
  }

  @Override
  public long fetchAndAdd(long offset, long add) {
    synchronized (ATOMICS) {
      long old = load(offset, Long.BYTES);
      store(offset, Long.BYTES, old + add);
      return old;
    }
  }

  /** Registration refuses the right to a persistent flush. */
  @Override
  public void flush(long offset, long length, boolean persistent) {
    VarHandle.fullFence();
  }

  /**
   * A kernel before Linux 5.14 refuses the advice even for no bytes, and leaves the pages to come
   * on demand.
   */
  @Override
  public void prefetch(long offset, long length, boolean write) {
    int advice = write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    long start = offset & -Libc.call("getpagesize");
    if (Libc.call("madvise", start, offset + length - start, advice) < 0
        && Libc.call("madvise", 0, 0, advice) == 0) {
      throw unmapped(write, offset, length);
    }
  }

  @Override
  public void commit() {}
}
