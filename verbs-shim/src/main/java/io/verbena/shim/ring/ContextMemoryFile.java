package io.verbena.shim.ring;

import static io.verbena.linux.Errno.ENOMEM;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.shim.os.SharedMemoryFile;
import io.verbena.shim.program.LibraryProtocol;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The memory behind a device file: the control page, and then rings. */
public final class ContextMemoryFile {
  private static final long MOST_BYTES = 16L << 30;

  private static final long PAGE = Libc.call("getpagesize");

  private static final int MADV_REMOVE = 9;

  private final SharedMemoryFile file;
  private final MemorySegment memory;

  /** Lengths by offset. */
  private final NavigableMap<Long, Long> free = new TreeMap<>();

  public ContextMemoryFile() {
    file = SharedMemoryFile.create("verbena-uverbs", LibraryProtocol.CONTROL_BYTES + 1, MOST_BYTES);
    memory = file.memory();
    long control = wholePages(LibraryProtocol.CONTROL_BYTES);
    free.put(control, memory.byteSize() - control);
  }

  private static long wholePages(long bytes) {
    return Math.ceilDiv(bytes, PAGE) * PAGE;
  }

  /** To hand to the program. The daemon needs only its mapping. */
  public int descriptor() {
    return file.descriptor();
  }

  MemorySegment control() {
    return memory.asSlice(0, LibraryProtocol.CONTROL_BYTES);
  }

  /** A page that a provider maps by its number. A file that has these has no rings. */
  public MemorySegment page(int number) {
    if ((number + 1) * PAGE > memory.byteSize()) {
      throw full();
    }
    return memory.asSlice(number * PAGE, PAGE);
  }

  /**
   * Rings go from the top down, as the program's mappings of them do. Linux then joins those into
   * one, and vm.max_map_count does not limit the queues.
   */
  MemorySegment allocate(long bytes) {
    long length = wholePages(bytes);
    Map.Entry<Long, Long> gap =
        free.reversed().entrySet().stream()
            .filter(entry -> entry.getValue() >= length)
            .findFirst()
            .orElseThrow(this::full);
    long start = gap.getKey();
    long rest = gap.getValue() - length;
    if (rest > 0) {
      free.put(start, rest);
    } else {
      free.remove(start);
    }
    return memory.asSlice(start + rest, length);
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

  /** Nothing may touch the memory afterwards. Returns 0, or minus the errno. */
  public int close() {
    return file.unmap();
  }
}
