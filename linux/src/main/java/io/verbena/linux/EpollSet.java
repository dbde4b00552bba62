package io.verbena.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** An epoll set, which is itself readable when one of its descriptors is ready. */
public final class EpollSet {
  public static final int READABLE = 1;
  public static final int WRITABLE = 4;

  /** Errors and hang-ups, which are always reported. */
  public static final int BROKEN = 8 | 16;

  private static final int ADD = 1;
  private static final int DELETE = 2;
  private static final int MODIFY = 3;
  private static final int BATCH = 32;
  private static final MemorySegment EPOLL_WAIT = Libc.function("epoll_wait");

  /** x86-64 alone packs an epoll_event. */
  private static final int DATA = Libc.AMD64 ? 4 : 8;

  private static final int EVENT_BYTES = DATA + Long.BYTES;

  /**
   * The tag tells a descriptor from an earlier one of its number, whose event may be in a batch.
   */
  private record Entry(long tag, IntConsumer handler) {}

  private final int epoll = Libc.require("epoll_create1", Libc.O_CLOEXEC);
  private final MemorySegment event = Libc.allocate(EVENT_BYTES);
  private final MemorySegment ready = Libc.allocate((long) BATCH * EVENT_BYTES);
  private final MemorySegment pollFd = Libc.allocate(Long.BYTES);
  private @Nullable Entry[] entries = new Entry[64];
  private long generation;

  public int descriptor() {
    return epoll;
  }

  public synchronized void watch(int fd, int events, IntConsumer handler) {
    if (fd >= entries.length) {
      entries = Arrays.copyOf(entries, 2 * fd);
    }
    entries[fd] = new Entry(++generation << 32 | fd, handler);
    control(ADD, fd, events);
  }

  /** Any thread may call this. */
  public synchronized void change(int fd, int events) {
    control(MODIFY, fd, events);
  }

  public synchronized void forget(int fd) {
    control(DELETE, fd, 0);
    entries[fd] = null;
  }

  private void control(int operation, int fd, int events) {
    event.set(JAVA_INT, 0, events);
    event.set(ValueLayout.JAVA_LONG_UNALIGNED, DATA, requireNonNull(entries[fd]).tag);
    Libc.require("epoll_ctl", epoll, operation, fd, event.address());
  }

  /** Waits until something is ready, or for so long. One thread may do so beside any other call. */
  public void await(Duration limit) {
    pollFd.set(JAVA_INT, 0, epoll);
    pollFd.set(JAVA_INT, Integer.BYTES, Libc.POLLIN);
    Libc.call("poll", pollFd.address(), 1, Math.clamp(limit.toMillis(), 1, Integer.MAX_VALUE));
  }

  /** Runs the handlers of what is ready now. Returns whether anything was. */
  public boolean dispatch() {
    int count = Libc.bare(EPOLL_WAIT, epoll, ready.address(), BATCH, 0, 0);
    for (long at = 0; at < (long) count * EVENT_BYTES; at += EVENT_BYTES) {
      long tag = ready.get(ValueLayout.JAVA_LONG_UNALIGNED, at + DATA);
      Entry entry = entries[(int) tag];
      if (entry != null && entry.tag == tag) {
        entry.handler.accept(ready.get(JAVA_INT, at));
      }
    }
    return count > 0;
  }
}
