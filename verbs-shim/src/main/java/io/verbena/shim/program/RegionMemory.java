package io.verbena.shim.program;

import io.verbena.memory.Memory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The pages that a process had at some addresses when it registered them. It reaches those, and
 * nothing that is mapped there later; an on-demand region reaches whatever is there at the time.
 * Offsets are the process's own addresses. Atomics are a read and then a write: they hold among the
 * daemon's operations, and no further.
 */
public final class RegionMemory implements Memory {

  private static final int MOST_HOLES = 64;

  /** What follows an on-demand access may have nothing to do with it. */
  private static final long FAULT_AHEAD_BYTES = 1 << 20;

  final long start;
  final long end;
  final long number;
  final boolean onDemand;
  private final RegionTable table;
  private final ProcessMemory process;

  /** The ends of the ranges that were unmapped, by their starts. No two touch. */
  private @Nullable NavigableMap<Long, Long> holes;

  private boolean closed;

  /** What a persistent FLUSH forces, which the conductor does. */
  private volatile @Nullable HeldFile file;

  RegionMemory(RegionTable table, long start, long end, long number, boolean onDemand) {
    this.onDemand = onDemand;
    this.table = table;
    this.process = table.memory;
    this.start = start;
    this.end = end;
    this.number = number;
  }

  /**
   * Takes a range away. The rest stays, since a cache's region may span many of a program's
   * buffers.
   */
  void revoke(long from, long to) {
    NavigableMap<Long, Long> known = holes == null ? new TreeMap<>() : holes;
    for (var hole = known.floorEntry(to);
        hole != null && hole.getValue() >= from;
        hole = known.floorEntry(to)) {
      from = Math.min(from, hole.getKey());
      to = Math.max(to, hole.getValue());
      known.remove(hole.getKey());
    }
    if (known.size() == MOST_HOLES || (from <= start && to >= end)) {
      known.clear();
      known.put(start, end);
      table.remove(this);
    } else {
      known.put(from, to);
    }
    holes = known;
  }

  /** Whether the process has given back any page of a range. */
  public boolean isUnmapped(long address, long length) {
    if (closed || table.isClosed()) {
      return false;
    }
    table.readLog();
    Map.Entry<Long, Long> hole = holes == null ? null : holes.lowerEntry(address + length);
    return hole != null && hole.getValue() > address;
  }

  public void persistTo(@Nullable HeldFile storage) {
    file = storage;
  }

  public void close() {
    closed = true;
    table.remove(this);
  }

  /** After this, the range stays mapped until the commit. */
  private void check(long address, long length, boolean write) {
    checkOpen();
    try {
      beginCopy(address, length, write);
    } catch (RuntimeException e) {
      commit();
      throw e;
    }
  }

  private void beginCopy(long address, long length, boolean write) {
    table.log.beginCopy();
    boolean inDoubt = table.log.read(address, address + length);
    Map.Entry<Long, Long> hole = holes == null ? null : holes.lowerEntry(address + length);
    if (hole != null && hole.getValue() > address) {
      throw new Gone(
          "0x%x was unmapped or freed while it was registered. Deregister memory before giving it back"
              .formatted(Math.max(address, hole.getKey())));
    }
    if (inDoubt) {
      throw table.beingUnmapped;
    }
    if (onDemand && !process.heedsProtection()) {
      table.protection.check(address, address + length, write);
    }
    table.pages.check(
        address,
        address + length,
        onDemand ? address + Math.min(end - address, FAULT_AHEAD_BYTES) : end);
  }

  /**
   * Copies at once, beside whatever the engine has queued. This is for a program's queues, which
   * are read and written in the middle of its transfers. A write's last byte lands last.
   */
  void copyAside(boolean write, long address, MemorySegment own, long at, int length) {
    checkOpen();
    boolean copying = table.log.isCopying();
    try {
      beginCopy(address, length, write);
      process.copyAside(write, address, own, at, length);
    } finally {
      if (!copying) {
        table.log.endCopy();
      }
    }
  }

  private void checkOpen() {
    if (closed || table.isClosed()) {
      throw ProcessMemory.ended();
    }
  }

  @Override
  public Object queue() {
    return process;
  }

  @Override
  public void read(long offset, MemorySegment to, long toOffset, int length) {
    check(offset, length, false);
    process.read(offset, to, toOffset, length);
  }

  @Override
  public void write(long offset, MemorySegment from, long fromOffset, int length) {
    check(offset, length, true);
    process.write(offset, from, fromOffset, length);
  }

  @Override
  public void readRun(long offset, MemorySegment to, long at, int length, int stride, int count) {
    check(offset, (long) count * length, false);
    process.copyRun(false, offset, to, at, length, stride, count);
  }

  @Override
  public void writeRun(
      long offset, MemorySegment from, long at, int length, int stride, int count) {
    check(offset, (long) count * length, true);
    process.copyRun(true, offset, from, at, length, stride, count);
  }

  @Override
  public void writeLast(long offset, MemorySegment from, long fromOffset, int length) {
    check(offset, length, true);
    int head = length - (length >= Long.BYTES ? Long.BYTES : 1);
    if (head > 0) {
      process.write(offset, from, fromOffset, head);
    }
    if (!ProcessMemory.ORDERED_STORES) {
      process.flush();
    }
    process.write(offset + head, from, fromOffset + head, length - head);
  }

  @Override
  public boolean isAligned(long offset, int width) {
    return (offset & (width - 1)) == 0;
  }

  @Override
  public long load(long offset, int width) {
    check(offset, width, false);
    try {
      return process.load(offset, width);
    } finally {
      table.log.endCopy();
    }
  }

  @Override
  public void store(long offset, int width, long value) {
    check(offset, width, true);
    try {
      process.store(offset, width, value);
    } finally {
      table.log.endCopy();
    }
  }

  @Override
  public long compareAndSwap(long offset, int width, long compare, long swap) {
    long old = load(offset, width);
    if (old == compare) {
      store(offset, width, swap);
    }
    return old;
  }

  @Override
  public long fetchAndAdd(long offset, long add) {
    long old = load(offset, Long.BYTES);
    store(offset, Long.BYTES, old + add);
    return old;
  }

  @Override
  public void flush(long offset, long length, boolean persistent) {
    VarHandle.fullFence();
    if (persistent) {
      HeldFile storage = file;
      if (storage == null) {
        throw new Gone("it has been registered anew, with no file");
      }
      storage.force();
    }
  }

  @Override
  public void commit() {
    try {
      process.commit();
    } finally {
      table.log.endCopy();
    }
  }
}
