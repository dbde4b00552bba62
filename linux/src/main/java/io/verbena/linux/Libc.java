package io.verbena.linux;

import static io.verbena.linux.Errno.EIO;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;

/** Calls the C library. */
public final class Libc {
  public static final int AF_INET = 2;
  public static final int AF_INET6 = 10;
  public static final int SOL_SOCKET = 1;
  public static final int MSG_DONTWAIT = 0x40;
  public static final int POLLIN = 1;
  public static final int F_SETFL = 4;
  public static final int RLIMIT_NOFILE = 7;
  public static final int O_RDWR = 2;
  public static final int O_CREAT = 0x40;
  public static final int O_NONBLOCK = 0x800;
  public static final int O_CLOEXEC = 0x80000;

  /** The other platform is arm64. */
  public static final boolean AMD64 = System.getProperty("os.arch").equals("amd64");

  private Libc() {}

  public static boolean has(String function) {
    return NativeLibrary.C.has(function);
  }

  public static MemorySegment function(String name) {
    return NativeLibrary.C.function(name);
  }

  /** Finds a function as a C program would get it. {@link #function} passes over LD_PRELOAD. */
  public static MemorySegment interposed(String name) {
    try (Arena arena = Arena.ofConfined()) {
      return MemorySegment.ofAddress(callLong("dlsym", 0, arena.allocateFrom(name).address()));
    }
  }

  /** Returns a result that fits an int, or minus the errno. */
  public static int call(String name, long... arguments) {
    int result = (int) callLong(name, arguments);
    return result < 0 ? -NativeCalls.errno() : result;
  }

  /** Makes a call that only a lack of resources can fail. */
  public static int require(String name, long... arguments) {
    int result = call(name, arguments);
    if (result < 0) {
      throw new ErrnoException(-result, "Verbena's %s failed: %s.", name, describe(-result));
    }
    return result;
  }

  public static long callLong(String name, long... arguments) {
    return NativeLibrary.C.callLong(name, arguments);
  }

  /** As {@link NativeCalls#bare}. */
  public static int bare(MemorySegment function, long a, long b, long c, long d, long e) {
    return NativeCalls.bare(function, a, b, c, d, e);
  }

  /** The system's text for an errno. */
  public static String describe(int errno) {
    return NativeMemory.stringAt(callLong("strerror", errno));
  }

  public static int open(String path, int flags) {
    try (Arena arena = Arena.ofConfined()) {
      return call("open", arena.allocateFrom(path).address(), flags | O_CLOEXEC);
    }
  }

  /** An empty file in memory, which can be sealed. */
  public static int memoryFile(String name) {
    int closeOnExecAndSealable = 1 | 2;
    try (Arena arena = Arena.ofConfined()) {
      return require("memfd_create", arena.allocateFrom(name).address(), closeOnExecAndSealable);
    }
  }

  public static void setNonBlocking(int fd) {
    require("fcntl", fd, F_SETFL, O_NONBLOCK);
  }

  /** Does nothing for a negative number. */
  public static void close(int fd) {
    if (fd >= 0) {
      call("close", fd);
    }
  }

  /** A name that all descriptors of one pipe or socket share, in any process. */
  public static String identityOf(int fd) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/" + fd)).toString();
    } catch (IOException e) {
      throw new ErrnoException(EIO, "The daemon needs /proc: %s.", e);
    }
  }

  public static long softLimit(int resource) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment limits = arena.allocate(JAVA_LONG, 2);
      require("getrlimit", resource, limits.address());
      return limits.get(JAVA_LONG, 0);
    }
  }

  public static int user() {
    return (int) callLong("geteuid");
  }

  /** Native memory that lives as long as it is referred to. */
  public static MemorySegment allocate(long bytes) {
    return Arena.ofAuto().allocate(bytes, 64);
  }
}
