package io.verbena.shim.os;

import static io.verbena.linux.Errno.ENOMEM;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import java.lang.foreign.MemorySegment;

/**
 * Memory that the daemon shares with a program. It is sparse, so only what is touched costs
 * anything, and it is sealed, so the program cannot shrink it under the daemon.
 *
 * @param descriptor is handed to the program, and closed then
 */
public record SharedMemoryFile(int descriptor, MemorySegment memory) {
  private static final int F_ADD_SEALS = 1033;
  private static final int SEAL_SEALS_AND_SIZE = 1 | 2 | 4;
  private static final int READ_WRITE = 3;
  private static final int MAP_SHARED = 1;

  /** Makes a file of as many bytes, between two bounds, as there is address space for. */
  public static SharedMemoryFile create(String name, long least, long most) {
    int fd = Libc.memoryFile(name);
    try {
      MemorySegment memory = map(fd, least, most);
      Libc.require("ftruncate", fd, memory.byteSize());
      Libc.require("fcntl", fd, F_ADD_SEALS, SEAL_SEALS_AND_SIZE);
      return new SharedMemoryFile(fd, memory);
    } catch (ErrnoException e) {
      Libc.close(fd);
      throw e;
    }
  }

  private static MemorySegment map(int fd, long least, long most) {
    for (long bytes = most; bytes >= least; bytes /= 4) {
      long address = Libc.callLong("mmap", 0, bytes, READ_WRITE, MAP_SHARED, fd, 0);
      if (address != -1) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
      }
    }
    throw new ErrnoException(
        ENOMEM, "The daemon has no address space left for another open device.");
  }

  /** Nothing may touch the memory afterwards. Returns 0, or minus the errno. */
  public int unmap() {
    return Libc.call("munmap", memory.address(), memory.byteSize());
  }
}
