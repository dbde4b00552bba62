package io.verbena.shim.program;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.Libc;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Copies that wait to share one system call, all in one direction and with one process. The engine
 * commits before it turns to other memory, so the whole daemon needs only one of these.
 */
public final class ProcessCopyBatch {
  /** Linux's bound on the parts of one call. */
  private static final int MOST = 1024;

  private static final int IOVEC = 16;
  private static final int SCRATCH_BYTES = 256;

  private final MemorySegment local = Libc.allocate((long) MOST * IOVEC);
  private final MemorySegment remote = Libc.allocate((long) MOST * IOVEC);

  /** For the few bytes that the engine keeps on its heap, where the kernel cannot get at them. */
  private final MemorySegment scratch = Libc.allocate(SCRATCH_BYTES);

  private @Nullable ProcessMemory process;
  private boolean writing;
  private int locals;
  private int remotes;
  private long remoteEnd;
  private int bytes;
  private int scratchUsed;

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
      commit();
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
      long at = (long) remotes * IOVEC - Long.BYTES;
      remote.set(JAVA_LONG, at, remote.get(JAVA_LONG, at) + length);
    } else {
      set(remote, remotes++, address, length);
    }
    remoteEnd = address + length;
    bytes += length;
  }

  private static void set(MemorySegment vector, int index, long address, long length) {
    vector.set(JAVA_LONG, (long) index * IOVEC, address);
    vector.set(JAVA_LONG, (long) index * IOVEC + Long.BYTES, length);
  }

  void commit() {
    if (locals == 0) {
      return;
    }
    try {
      ProcessMemory with = requireNonNull(process);
      if (!with.copyDirectly(writing, local.address(), locals, remote.address(), remotes, bytes)) {
        copyThroughFile(with);
      }
    } finally {
      locals = 0;
      remotes = 0;
      bytes = 0;
      scratchUsed = 0;
    }
  }

  /** A file takes one remote part at a time, with the local parts that it was joined from. */
  private void copyThroughFile(ProcessMemory with) {
    long first = 0;
    for (long at = 0; at < (long) remotes * IOVEC; at += IOVEC) {
      long length = remote.get(JAVA_LONG, at + Long.BYTES);
      long end = first;
      for (long covered = 0; covered < length; end += IOVEC) {
        covered += local.get(JAVA_LONG, end + Long.BYTES);
      }
      with.copyThroughFile(
          writing,
          local.address() + first,
          (end - first) / IOVEC,
          remote.get(JAVA_LONG, at),
          length);
      first = end;
    }
  }
}
