package io.verbena.linux;

import static io.verbena.linux.Errno.EIO;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Calls into the C library. Arguments are integers and addresses, which both our platforms pass in
 * registers, so one shape serves every function; linking each would take most of the start-up.
 */
public final class Libc {
  public static final int O_NONBLOCK = 0x800;
  public static final int O_CLOEXEC = 0x80000;

  /** The other platform is arm64. */
  public static final boolean AMD64 = System.getProperty("os.arch").equals("amd64");

  private static final int F_SETFL = 4;

  private static final Linker LINKER = Linker.nativeLinker();
  private static final FunctionDescriptor SHAPE =
      FunctionDescriptor.of(
          JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
  private static final MethodHandle WITH_ERRNO =
      LINKER.downcallHandle(SHAPE, Linker.Option.captureCallState("errno"));
  private static final MethodHandle BARE = LINKER.downcallHandle(SHAPE);
  private static final MemoryLayout STATE = Linker.Option.captureStateLayout();
  private static final long ERRNO =
      STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
  private static final ThreadLocal<MemorySegment> STATES =
      ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(STATE));
  private static final Map<String, MemorySegment> FUNCTIONS = new ConcurrentHashMap<>();

  private Libc() {}

  public static MemorySegment function(String name) {
    return FUNCTIONS.computeIfAbsent(name, LINKER.defaultLookup()::findOrThrow);
  }

  /** Returns a result that fits an int, or minus the errno. */
  public static int call(String name, long... arguments) {
    int result = (int) callLong(name, arguments);
    return result < 0 ? -STATES.get().get(JAVA_INT, ERRNO) : result;
  }

  /** For a call that only a lack of resources can fail. */
  public static int require(String name, long... arguments) {
    int result = call(name, arguments);
    if (result < 0) {
      throw new ErrnoException(-result, "The daemon's %s failed: %s.", name, describe(-result));
    }
    return result;
  }

  public static long callLong(String name, long... arguments) {
    long[] a = Arrays.copyOf(arguments, 6);
    try {
      return (long)
          WITH_ERRNO.invokeExact(function(name), STATES.get(), a[0], a[1], a[2], a[3], a[4], a[5]);
    } catch (Throwable t) {
      throw new IllegalStateException("A call to " + name + " threw", t);
    }
  }

  /** For the data path: it allocates nothing, and gives no errno. */
  public static int bare(MemorySegment function, long a, long b, long c, long d, long e) {
    try {
      return (int) (long) BARE.invokeExact(function, a, b, c, d, e, 0L);
    } catch (Throwable t) {
      throw new IllegalStateException("A call to the C library threw", t);
    }
  }

  public static String describe(int errno) {
    return MemorySegment.ofAddress(callLong("strerror", errno)).reinterpret(1024).getString(0);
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

  public static int user() {
    return (int) callLong("geteuid");
  }

  /** Native memory that lives as long as it is referred to. */
  public static MemorySegment allocate(long bytes) {
    return Arena.ofAuto().allocate(bytes, 64);
  }
}
