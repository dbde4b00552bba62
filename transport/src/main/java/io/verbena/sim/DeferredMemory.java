package io.verbena.sim;

import io.verbena.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/**
 * Memory that puts off every copy until the commit, as another process's memory may. It holds the
 * engine to the contract of {@link Memory}: a missing commit shows as wrong data.
 */
final class DeferredMemory implements Memory {
  private final Memory memory;
  private final Runnable checkPresent;
  private final ArrayDeque<Runnable> queued = new ArrayDeque<>();

  /** Makes a memory whose accesses first run {@code checkPresent}, which may throw. */
  DeferredMemory(Memory memory, Runnable checkPresent) {
    this.checkPresent = checkPresent;
    this.memory = memory;
  }

  @Override
  public void read(long offset, MemorySegment to, long toOffset, int length) {
    checkPresent.run();
    queued.add(() -> memory.read(offset, to, toOffset, length));
  }

  @Override
  public void write(long offset, MemorySegment from, long fromOffset, int length) {
    checkPresent.run();
    queued.add(() -> memory.write(offset, from, fromOffset, length));
  }

  @Override
  public void writeLast(long offset, MemorySegment from, long fromOffset, int length) {
    checkPresent.run();
    queued.add(() -> memory.writeLast(offset, from, fromOffset, length));
  }

  @Override
  public long load(long offset, int width) {
    return present().load(offset, width);
  }

  @Override
  public void store(long offset, int width, long value) {
    present().store(offset, width, value);
  }

  @Override
  public void flush(long offset, long length, boolean persistent) {
    committed().flush(offset, length, persistent);
  }

  private Memory present() {
    Memory committed = committed();
    checkPresent.run();
    return committed;
  }

  private Memory committed() {
    if (!queued.isEmpty()) {
      throw new IllegalStateException("The engine went past copies that it had not committed.");
    }
    return memory;
  }

  @Override
  public long compareAndSwap(long offset, int width, long compare, long swap) {
    return present().compareAndSwap(offset, width, compare, swap);
  }

  @Override
  public long fetchAndAdd(long offset, long add) {
    return present().fetchAndAdd(offset, add);
  }

  @Override
  public void commit() {
    try {
      queued.forEach(Runnable::run);
    } finally {
      queued.clear();
    }
  }

  @Override
  public boolean isAligned(long offset, int width) {
    return memory.isAligned(offset, width);
  }
}
