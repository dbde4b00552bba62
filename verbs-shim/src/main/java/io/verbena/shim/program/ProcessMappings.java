package io.verbena.shim.program;

import static io.verbena.linux.Errno.EFAULT;
import static io.verbena.linux.Errno.EINVAL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;

/**
 * What a process has mapped. Registration checks it as the kernel would, since a write through
 * /proc/PID/mem does not heed a page's protection.
 */
public final class ProcessMappings {
  private static final int CHUNK = 4096;

  /** A path of 4096 newlines, each shown as an escape, and the rest of a line. */
  private static final int LONGEST_LINE = 5 * CHUNK;

  private final int fd;

  ProcessMappings(int fd) {
    this.fd = fd;
  }

  public static void checkAddresses(long start, long length) {
    if (start < 0 || length < 0 || start + length < 0) {
      throw new ErrnoException(
          EINVAL,
          "%s bytes at 0x%x are outside any process.",
          Long.toUnsignedString(length),
          start);
    }
  }

  /**
   * Refuses a range unless all of it is mapped, readable, and if need be writable. It reads the
   * list of mappings up to there, so it is for the conductor. Returns where the last of its
   * mappings ends.
   */
  public synchronized long check(long start, long length, boolean writable) {
    checkAddresses(start, length);
    long end = start + length;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment chunk = arena.allocate(CHUNK);
      StringBuilder text = new StringBuilder();
      long checked = start;
      for (long offset = 0; checked < end; ) {
        int lineEnd = text.indexOf("\n");
        if (lineEnd >= 0) {
          checked = advance(text.substring(0, lineEnd), checked, writable);
          text.delete(0, lineEnd + 1);
        } else if (text.length() > LONGEST_LINE) {
          throw notAMap();
        } else {
          int count = read(chunk, offset, checked);
          text.append(
              new String(chunk.asSlice(0, count).toArray(JAVA_BYTE), StandardCharsets.ISO_8859_1));
          offset += count;
        }
      }
      return checked;
    } catch (NumberFormatException | IndexOutOfBoundsException _) {
      throw notAMap();
    }
  }

  /** The descriptor is the program's to choose. */
  private static ErrnoException notAMap() {
    return new ErrnoException(
        EFAULT, "What the process gave as /proc/self/maps is something else.");
  }

  private int read(MemorySegment chunk, long offset, long wanted) {
    int count = Libc.call("pread", fd, chunk.address(), CHUNK, offset);
    if (count < 0) {
      throw new ErrnoException(
          EFAULT,
          "The daemon cannot see this process's memory. Is /proc mounted, and is the process dumpable?");
    }
    if (count == 0) {
      throw unmapped(wanted);
    }
    return count;
  }

  /** A line reads "start-end rwxp ...". Returns how far the range is now known to be good. */
  private static long advance(String line, long checked, boolean writable) {
    int dash = line.indexOf('-');
    int space = line.indexOf(' ');
    long end = Long.parseUnsignedLong(line, dash + 1, space, 16);
    if (Long.compareUnsigned(end, checked) <= 0) {
      return checked;
    }
    if (Long.compareUnsigned(Long.parseUnsignedLong(line, 0, dash, 16), checked) > 0) {
      throw unmapped(checked);
    }
    if (line.charAt(space + 1) != 'r') {
      throw new ErrnoException(EFAULT, "The memory at 0x%x cannot be read.", checked);
    }
    if (writable && line.charAt(space + 2) != 'w') {
      throw new ErrnoException(
          EFAULT, "The memory at 0x%x is read-only. Leave out LOCAL_WRITE.", checked);
    }
    return end;
  }

  private static ErrnoException unmapped(long address) {
    return new ErrnoException(
        EFAULT, "Nothing is mapped at 0x%x. Check the address and the length.", address);
  }

  void close() {
    Libc.close(fd);
  }
}
