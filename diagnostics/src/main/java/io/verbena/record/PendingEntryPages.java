package io.verbena.record;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Entries on their way to the disk, in a fixed set of pages. Adding one never waits for the disk:
 * when the pages are full it is lost, and a gap says so. An entry is written between {@link #begin}
 * and {@link #end}, under this object's monitor.
 */
final class PendingEntryPages {
  static final int PAGE_BYTES = 1 << 20;
  private static final int PAGES = 16;

  /** How long entries gather, so that a busy device need not wake the writer. */
  private static final long TICK_MILLIS = 5;

  private final long epochNanos =
      ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime();
  private final ArrayDeque<ByteBuffer> free = new ArrayDeque<>(PAGES);
  private final ArrayDeque<ByteBuffer> used = new ArrayDeque<>(PAGES);
  private int start;
  private long lost;
  private boolean asleep;
  private boolean closed;

  PendingEntryPages() {
    for (int page = 0; page < PAGES; page++) {
      free.add(ByteBuffer.allocate(PAGE_BYTES));
    }
  }

  /** Starts an entry, with {@code runBytes} for its packets; null if there is no room. */
  @Nullable ByteBuffer begin(byte kind, int runBytes) {
    if (closed) {
      return null;
    }
    ByteBuffer page = used.peekLast();
    if (page == null || lost > 0 || page.remaining() < RecordingFormat.ENTRY_ROOM + runBytes) {
      page = nextPage();
    }
    if (page == null) {
      lost++;
      return null;
    }
    return begin(page, kind);
  }

  private ByteBuffer begin(ByteBuffer page, byte kind) {
    start = page.position();
    return page.putInt(0).put(kind).putLong(epochNanos + System.nanoTime());
  }

  void end(ByteBuffer page) {
    page.putInt(start, page.position() - start);
  }

  private @Nullable ByteBuffer nextPage() {
    ByteBuffer page = free.pollLast();
    if (page != null) {
      used.add(page);
      if (lost > 0) {
        end(
            RecordingFormat.putText(
                begin(page, RecordingFormat.GAP), lost + " entries came too fast for the disk."));
        lost = 0;
      }
      if (asleep) {
        asleep = false;
        notifyAll();
      }
    }
    return page;
  }

  /** Waits for the oldest page, which ends at its position. Null once closed and empty. */
  synchronized @Nullable ByteBuffer take() throws InterruptedException {
    for (boolean ticked = false; !closed && used.size() < (ticked ? 1 : 2); ticked = true) {
      if (ticked) {
        sleep();
      }
      wait(TICK_MILLIS);
    }
    return used.poll();
  }

  private void sleep() throws InterruptedException {
    asleep = true;
    while (asleep && !closed) {
      wait();
    }
  }

  /** Takes back a page that has been written. */
  synchronized void release(ByteBuffer page) {
    free.add(page.clear());
    if (lost > 0) {
      nextPage();
    }
  }

  /** Takes no more entries. */
  synchronized void close() {
    closed = true;
    notifyAll();
  }
}
