package io.verbena.loop;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.Epoll;
import io.verbena.linux.EpollSet;
import io.verbena.linux.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Waits for {@link EpollHandle}s through the C library. It stands in for Netty's own handler where
 * Netty cannot unpack and load its native library, as with a read-only or noexec /tmp.
 */
final class LibcEpollHandler implements IoHandler {
  static final boolean NEEDED = isNettysDirectoryNoexec() || !Epoll.isAvailable();

  private static final int STATVFS_LONGS = 14;
  private static final int F_FLAG_INDEX = 9;
  private static final int ST_NOEXEC = 8;
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private final EpollSet watched = new EpollSet();
  private final int wakeUp = Libc.require("eventfd", 0, Libc.O_CLOEXEC | Libc.O_NONBLOCK);
  private final MemorySegment pollFd = Libc.allocate(Long.BYTES);
  private final MemorySegment timespec = Libc.allocate(2 * Long.BYTES);
  private boolean destroyed;

  LibcEpollHandler() {
    pollFd.set(JAVA_INT, 0, watched.descriptor());
    pollFd.set(JAVA_INT, Integer.BYTES, Libc.POLLIN);
    watched.watch(
        wakeUp, EpollSet.READABLE, _ -> Libc.call("eventfd_read", wakeUp, timespec.address()));
  }

  /** Netty would find this out by trying, and would print advice that nobody has to follow. */
  private static boolean isNettysDirectoryNoexec() {
    String directory =
        System.getProperty("io.netty.native.workdir", System.getProperty("java.io.tmpdir"));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment status = arena.allocate(JAVA_LONG, STATVFS_LONGS);
      Libc.call("statvfs", arena.allocateFrom(directory).address(), status.address());
      return (status.getAtIndex(JAVA_LONG, F_FLAG_INDEX) & ST_NOEXEC) != 0;
    }
  }

  /** epoll_wait counts only in milliseconds, so ppoll does the waiting. */
  @Override
  public int run(IoHandlerContext context) {
    if (context.canBlock()) {
      long nanos = context.delayNanos(System.nanoTime());
      timespec.setAtIndex(JAVA_LONG, 0, nanos / NANOS_PER_SECOND);
      timespec.setAtIndex(JAVA_LONG, 1, nanos % NANOS_PER_SECOND);
      Libc.call("ppoll", pollFd.address(), 1, timespec.address(), 0);
    }
    return watched.dispatch() ? 1 : 0;
  }

  @Override
  public synchronized void wakeup() {
    if (!destroyed) {
      Libc.call("eventfd_write", wakeUp, 1);
    }
  }

  @Override
  public synchronized void destroy() {
    destroyed = true;
    Libc.close(wakeUp);
    Libc.close(watched.descriptor());
  }

  @Override
  public boolean isCompatible(Class<? extends IoHandle> type) {
    return type == EpollHandle.class;
  }

  @Override
  public IoRegistration register(IoHandle handle) {
    return new Registration(((EpollHandle) handle).fd().intValue());
  }

  /** Watches a descriptor for reading from the start. The loop's own thread cancels it. */
  private final class Registration implements IoRegistration {
    private final int fd;
    private boolean valid = true;

    Registration(int fd) {
      this.fd = fd;
      watched.watch(fd, EpollSet.READABLE, _ -> {});
    }

    @Override
    public boolean isValid() {
      return valid;
    }

    @Override
    public boolean cancel() {
      boolean wasValid = valid;
      valid = false;
      if (wasValid) {
        watched.forget(fd);
      }
      return wasValid;
    }

    @Override
    public long submit(IoOps ops) {
      throw new UnsupportedOperationException("A descriptor is watched only for reading.");
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // The signature is Netty's.
    public <T> T attachment() {
      throw new UnsupportedOperationException("A registration has no attachment.");
    }
  }
}
