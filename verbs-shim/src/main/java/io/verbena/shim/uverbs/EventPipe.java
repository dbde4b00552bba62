package io.verbena.shim.uverbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.linux.Struct;
import io.verbena.shim.abi.UverbsAbi;
import io.verbena.shim.os.DescriptorReserve;
import io.verbena.shim.os.EpollSet;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.function.Consumer;

/** A completion channel, or a context's asynchronous events: a pipe of equal-sized records. */
final class EventPipe {
  /** Beyond what the pipe holds. Past it, events are lost. */
  private static final int MOST_WAITING = 1 << 16;

  private static final int FIONREAD = 0x541B;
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

  EventPipe(EpollSet watcher, Struct kind, Consumer<EventPipe> onClosed) {
    this.watcher = watcher;
    this.recordBytes = kind.size();
    this.onClosed = onClosed;
    Libc.require("pipe2", record.address(), Libc.O_CLOEXEC);
    programsEnd = record.get(JAVA_INT, 0);
    fd = record.get(JAVA_INT, Integer.BYTES);
    try {
      DescriptorReserve.checkMayKeep(fd);
      identity = Libc.identityOf(fd);
      Libc.setNonBlocking(fd);
      watcher.watch(fd, 0, this::onReady);
    } catch (ErrnoException e) {
      Libc.close(programsEnd);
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

  /** The daemon keeps no reading end, or it could not tell when the program closes its own. */
  private void takeBackUnread() {
    int unread =
        Libc.call("ioctl", fd, FIONREAD, record.address()) < 0 ? 0 : record.get(JAVA_INT, 0);
    int reader = unread == 0 ? -1 : Libc.open("/proc/self/fd/" + fd, Libc.O_NONBLOCK);
    if (reader < 0) {
      return;
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment records = arena.allocate((long) unread + recordBytes, Long.BYTES);
      int count = Libc.call("read", reader, records.address(), unread) / recordBytes;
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
      fd = -1;
      waiting.clear();
      onClosed.accept(this);
    }
  }
}
