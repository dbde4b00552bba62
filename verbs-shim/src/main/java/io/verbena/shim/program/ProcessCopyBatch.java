package io.verbena.shim.program;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.Libc;
import io.verbena.memory.Memory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Copies that wait to share one system call, all in one direction and with one process. The engine
 * commits before it turns to other memory, so each event loop needs only one of these.
 */
public final class ProcessCopyBatch {
  /** Linux's bound on the parts of one call. */
  private static final int MOST = 1024;

  private static final int IOVEC = 16;
  private static final int SCRATCH_BYTES = 256;

  // Arrays are cheap to fill in even before the JIT compiler has run, and are copied for the call.
  private final long[] local = new long[2 * MOST];
  private final long[] remote = new long[2 * MOST];
  private final MemorySegment vectors = Libc.allocate(2L * MOST * IOVEC);

  /** For the few bytes that the engine keeps on its heap, where the kernel cannot get at them. */
  private final MemorySegment scratch = Libc.allocate(SCRATCH_BYTES);

  private @Nullable ProcessCopyBatch aside;
  private @Nullable ProcessMemory process;
  private boolean writing;
  private int locals;
  private int remotes;
  private long remoteEnd;
  private int bytes;
  private int scratchUsed;

  /** The bytes that have been copied since the last commit. */
  private int landed;

  @SuppressWarnings("ReferenceEquality")
  void add(
      ProcessMemory with,
      boolean write,
      long address,
      MemorySegment segment,
      long offset,
      int length) {
    boolean onHeap = !segment.isNative();
    if (process != with
        || writing != write
        || locals == MOST
        || (onHeap && scratchUsed + length > SCRATCH_BYTES)) {
      flush();
      process = with;
      writing = write;
    }
    long own = segment.address() + offset;
    if (onHeap) {
      MemorySegment.copy(segment, offset, scratch, scratchUsed, length);
      own = scratch.address() + scratchUsed;
      scratchUsed += length;
    }
    set(local, locals++, own, length);
    // The kernel pins pages anew for each remote part, so those that touch are joined.
    if (remotes > 0 && address == remoteEnd) {
      remote[2 * remotes - 1] += length;
    } else {
      set(remote, remotes++, address, length);
    }
    remoteEnd = address + length;
    bytes += length;
  }

  /** A second batch, for copies that must not share the fate of those that wait in this one. */
  ProcessCopyBatch aside() {
    if (aside == null) {
      aside = new ProcessCopyBatch();
    }
    return aside;
  }

  private static void set(long[] vector, int index, long address, long length) {
    vector[2 * index] = address;
    vector[2 * index + 1] = length;
  }

  void commit() {
    flush();
    landed = 0;
  }

  /** Makes the system call, so that what follows comes after it. */
  void flush() {
    if (locals == 0) {
      return;
    }
    try {
      ProcessMemory with = requireNonNull(process);
      long remoteAt = (long) locals * IOVEC;
      MemorySegment.copy(local, 0, vectors, JAVA_LONG, 0, 2 * locals);
      MemorySegment.copy(remote, 0, vectors, JAVA_LONG, remoteAt, 2 * remotes);
      int copied =
          with.copyDirectly(
              writing, vectors.address(), locals, vectors.address() + remoteAt, remotes);
      if (copied == ProcessMemory.REFUSED) {
        copyThroughFile(with);
      } else {
        count(copied, bytes);
      }
    } catch (Memory.Gone e) {
      Memory.Gone queued = e.ofQueuedCopy(landed);
      landed = 0;
      throw queued;
    } finally {
      locals = 0;
      remotes = 0;
      bytes = 0;
      scratchUsed = 0;
    }
  }

  private void count(int copied, long wanted) {
    landed += copied;
    if (copied != wanted) {
      throw new Memory.Gone("it was unmapped or protected while it was registered");
    }
  }

  /** A file takes one remote part at a time, with the local parts that it was joined from. */
  private void copyThroughFile(ProcessMemory with) {
    int first = 0;
    for (int part = 0; part < remotes; part++) {
      long length = remote[2 * part + 1];
      int end = first;
      for (long covered = 0; covered < length; end++) {
        covered += local[2 * end + 1];
      }
      count(
          with.copyThroughFile(
              writing, vectors.address() + (long) first * IOVEC, end - first, remote[2 * part]),
          length);
      first = end;
    }
  }
}
