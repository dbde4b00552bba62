package io.verbena.shim.uverbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.EpollSet;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.Struct;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.os.DescriptorReserve;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** A completion channel, or a context's asynchronous events: a stream of equal-sized records. */
final class EventPipe {
  /** Beyond what the pipe holds. Past it, events are lost. */
  private static final int MOST_WAITING = 1 << 16;

  private static final int FIONREAD = 0x541B;
  private static final int AF_UNIX = 1;
  private static final int SOCK_STREAM = 1;
  private static final int ELEMENT_BYTES = Long.BYTES;
  private static final MemorySegment WRITE = Libc.function("write");

  private record Event(long element, int type) {}

  /** One object's events. libibverbs waits, on destroying it, for as many as it has read. */
  final class Source {
    private final long element;
    private int sent;

    private Source(long element) {
      this.element = element;
    }

    void send(int type) {
      if (waiting.isEmpty() && write(element, type)) {
        sent++;
      } else if (fd >= 0 && waiting.size() < MOST_WAITING) {
        waiting.add(new Event(element, type));
        watcher.change(fd, EpollSet.WRITABLE);
        sent++;
      }
    }

    /** Takes back the events that are unread, and returns how many were read. */
    int retire() {
      if (sent == 0 || fd < 0) {
        return sent;
      }
      takeBackUnread();
      int before = waiting.size();
      waiting.removeIf(event -> event.element == element);
      int read = sent - (before - waiting.size());
      flush();
      return read;
    }
  }

  private final EpollSet watcher;
  private final int recordBytes;
  private final Consumer<EventPipe> onClosed;
  private final MemorySegment record = Libc.allocate(UverbsAbi.ASYNC_EVENT.size());
  private final ArrayDeque<Event> waiting = new ArrayDeque<>();
  private final int programsEnd;
  private final String identity;
  private int fd;

  /** The daemon's copy of the program's end of a socket; -1 for a pipe. */
  private int keptEnd = -1;

  /** A completion channel is a pipe, which tells the daemon when the program has closed it. */
  static EventPipe forCompletions(EpollSet watcher, Executor loop, Consumer<EventPipe> onClosed) {
    return new EventPipe(watcher, loop, UverbsAbi.COMP_EVENT, false, onClosed);
  }

  /** These go by a socket, which unlike a pipe becomes readable if the daemon dies. */
  static EventPipe forAsyncEvents(EpollSet watcher, Executor loop) {
    return new EventPipe(watcher, loop, UverbsAbi.ASYNC_EVENT, true, _ -> {});
  }

  private EventPipe(
      EpollSet watcher, Executor loop, Struct kind, boolean socket, Consumer<EventPipe> onClosed) {
    this.watcher = watcher;
    this.recordBytes = kind.size();
    this.onClosed = onClosed;
    if (socket) {
      Libc.require("socketpair", AF_UNIX, SOCK_STREAM | Libc.O_CLOEXEC, 0, record.address());
    } else {
      Libc.require("pipe2", record.address(), Libc.O_CLOEXEC);
    }
    programsEnd = record.get(JAVA_INT, 0);
    fd = record.get(JAVA_INT, Integer.BYTES);
    try {
      keptEnd = socket ? Libc.require("dup", programsEnd) : -1;
      DescriptorReserve.checkMayKeep(Math.max(fd, keptEnd));
      identity = socket ? "" : Libc.identityOf(fd);
      Libc.setNonBlocking(fd);
      watcher.watch(fd, 0, events -> loop.execute(() -> onReady(events)));
    } catch (ErrnoException e) {
      Libc.close(programsEnd);
      Libc.close(keptEnd);
      Libc.close(fd);
      throw e;
    }
  }

  /** To hand to the program, once. */
  int programsEnd() {
    return programsEnd;
  }

  String identity() {
    return identity;
  }

  Source source(long element) {
    return new Source(element);
  }

  private boolean write(long element, int type) {
    record.set(JAVA_LONG, 0, element);
    record.set(JAVA_INT, ELEMENT_BYTES, type);
    return fd >= 0 && Libc.bare(WRITE, fd, record.address(), recordBytes, 0, 0) == recordBytes;
  }

  private void onReady(int events) {
    if ((events & EpollSet.BROKEN) != 0) {
      close();
    } else {
      flush();
    }
  }

  private void flush() {
    while (!waiting.isEmpty() && write(waiting.getFirst().element, waiting.getFirst().type)) {
      waiting.removeFirst();
    }
    watcher.change(fd, waiting.isEmpty() ? 0 : EpollSet.WRITABLE);
  }

  /**
   * The daemon keeps no reading end of a pipe, or it could not tell when the program closes its
   * own.
   */
  private void takeBackUnread() {
    int unread =
        Libc.call("ioctl", keptEnd < 0 ? fd : keptEnd, FIONREAD, record.address()) < 0
            ? 0
            : record.get(JAVA_INT, 0);
    if (unread == 0) {
      return;
    }
    int reader = keptEnd < 0 ? Libc.open("/proc/self/fd/" + fd, Libc.O_NONBLOCK) : -1;
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment records = arena.allocate((long) unread + recordBytes, Long.BYTES);
      int bytes =
          keptEnd < 0
              ? Libc.call("read", reader, records.address(), unread)
              : Libc.call("recv", keptEnd, records.address(), unread, Libc.MSG_DONTWAIT);
      int count = Math.max(0, bytes) / recordBytes;
      for (long at = (count - 1L) * recordBytes; at >= 0; at -= recordBytes) {
        waiting.addFirst(
            new Event(records.get(JAVA_LONG, at), records.get(JAVA_INT, at + ELEMENT_BYTES)));
      }
    } finally {
      Libc.close(reader);
    }
  }

  void close() {
    if (fd >= 0) {
      watcher.forget(fd);
      Libc.close(fd);
      Libc.close(keptEnd);
      fd = -1;
      waiting.clear();
      onClosed.accept(this);
    }
  }
}
