package io.verbena.shim.ring;

import static io.verbena.linux.Errno.ENOMEM;
import static java.util.Objects.requireNonNull;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.shim.program.LibraryProtocol;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The memory behind a device file: the control page, and then rings. It is sparse, so only what is
 * touched costs anything, and it is sealed, so a program cannot shrink it under the daemon.
 */
public final class ContextMemoryFile {
  private static final long MOST_BYTES = 16L << 30;

  private static final long PAGE = Libc.call("getpagesize");

  private static final int F_ADD_SEALS = 1033;
  private static final int SEAL_SEALS_AND_SIZE = 1 | 2 | 4;
  private static final int READ_WRITE = 3;
  private static final int MAP_SHARED = 1;
  private static final int MADV_REMOVE = 9;

  private final int fd;
  private final MemorySegment memory;

  /** Lengths by offset. */
  private final NavigableMap<Long, Long> free = new TreeMap<>();

  public ContextMemoryFile() {
    fd = Libc.memoryFile("verbena-uverbs");
    try {
      memory = map(fd);
      Libc.require("ftruncate", fd, memory.byteSize());
      Libc.require("fcntl", fd, F_ADD_SEALS, SEAL_SEALS_AND_SIZE);
    } catch (ErrnoException e) {
      Libc.close(fd);
      throw e;
    }
    long control = wholePages(LibraryProtocol.CONTROL_BYTES);
    free.put(control, memory.byteSize() - control);
  }

  private static MemorySegment map(int fd) {
    for (long bytes = MOST_BYTES; bytes > LibraryProtocol.CONTROL_BYTES; bytes /= 4) {
      long address = Libc.callLong("mmap", 0, bytes, READ_WRITE, MAP_SHARED, fd, 0);
      if (address != -1) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
      }
    }
    throw new ErrnoException(
        ENOMEM, "The daemon has no address space left for another open device.");
  }

  private static long wholePages(long bytes) {
    return Math.ceilDiv(bytes, PAGE) * PAGE;
  }

  /** To hand to the program. The daemon needs only its mapping. */
  public int descriptor() {
    return fd;
  }

  MemorySegment control() {
    return memory.asSlice(0, LibraryProtocol.CONTROL_BYTES);
  }

  MemorySegment allocate(long bytes) {
    long length = wholePages(bytes);
    long offset =
        free.keySet().stream()
            .filter(start -> free.getOrDefault(start, 0L) >= length)
            .findFirst()
            .orElseThrow(this::full);
    long rest = requireNonNull(free.remove(offset)) - length;
    if (rest > 0) {
      free.put(offset + length, rest);
    }
    return memory.asSlice(offset, length);
  }

  private ErrnoException full() {
    return new ErrnoException(
        ENOMEM,
        "The queues of this open device fill its %d MiB. Use fewer, or smaller ones.",
        memory.byteSize() >> 20);
  }

  long offsetOf(MemorySegment part) {
    return part.address() - memory.address();
  }

  void free(MemorySegment part) {
    Libc.call("madvise", part.address(), part.byteSize(), MADV_REMOVE);
    long start = offsetOf(part);
    long end = start + part.byteSize();
    Map.Entry<Long, Long> before = free.lowerEntry(start);
    Long after = free.remove(end);
    long first =
        before != null && before.getKey() + before.getValue() == start ? before.getKey() : start;
    free.put(first, end - first + (after == null ? 0 : after));
  }

  /** Nothing may touch the memory afterwards. */
  public void close() {
    Libc.call("munmap", memory.address(), memory.byteSize());
  }
}
