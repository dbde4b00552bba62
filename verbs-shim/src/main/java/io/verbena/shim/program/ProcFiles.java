package io.verbena.shim.program;

import static io.verbena.linux.Errno.ENODEV;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** Checks the descriptors by which a process hands its memory over. */
public final class ProcFiles {
  /** The files come in this order. */
  public static final List<String> NAMES = List.of("maps", "mem", "pagemap");

  private static final long PROC_SUPER_MAGIC = 0x9fa0;
  private static final int STATFS_LONGS = 15;

  private ProcFiles() {}

  /**
   * Refuses any other file, which the daemon would read and write with its own rights. Asking
   * another file system may block, so this is for the conductor. Returns how many there are.
   */
  public static int check(List<Integer> descriptors) {
    int count = Math.min(descriptors.size(), NAMES.size());
    for (int index = 0; index < count; index++) {
      int fd = descriptors.get(index);
      if (!isInProc(fd) || !Libc.identityOf(fd).matches(".*/\\d+/" + NAMES.get(index))) {
        throw new ErrnoException(
            ENODEV, "What the process gave as /proc/self/%s is something else.", NAMES.get(index));
      }
    }
    return count;
  }

  private static boolean isInProc(int fd) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment status = arena.allocate(JAVA_LONG, STATFS_LONGS);
      return Libc.call("fstatfs", fd, status.address()) == 0
          && status.get(JAVA_LONG, 0) == PROC_SUPER_MAGIC;
    }
  }
}
