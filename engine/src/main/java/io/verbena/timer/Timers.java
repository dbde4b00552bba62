package io.verbena.timer;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * An engine's clock and deadlines, in nanoseconds since the device opened.
 *
 * <p>A retransmission timer is pushed back on every ACK and almost never fires. So moving a
 * deadline later, or stopping it, only writes a field; the heap finds out when the old deadline
 * comes up. After that a stopped timer costs nothing.
 */
public final class Timers {
  public static final long NEVER = Long.MAX_VALUE;

  /** A deadline and what happens at it. */
  public final class Timer {
    private final Runnable action;
    private long deadline = NEVER;
    private long key;
    private int index = -1;

    private Timer(Runnable action) {
      this.action = action;
    }

    public void startIn(long nanos) {
      deadline = after(now, nanos);
      if (index < 0) {
        if (size == heap.length) {
          heap = Arrays.copyOf(heap, 2 * size);
        }
        key = deadline;
        siftUp(this, size++);
      } else if (deadline < key) {
        key = deadline;
        siftUp(this, index);
      }
    }

    public void stop() {
      deadline = NEVER;
    }

    /** Stops the timer and lets go of it at once, so that its owner can be collected. */
    public void release() {
      stop();
      if (index >= 0) {
        key = Long.MIN_VALUE;
        siftUp(this, index);
        removeFirst();
      }
    }

    public boolean isRunning() {
      return deadline != NEVER;
    }
  }

  private @Nullable Timer[] heap = new Timer[16];
  private int size;
  private long now;

  /** The time {@code nanos} after {@code now}, or {@link #NEVER} if that overflows. */
  public static long after(long now, long nanos) {
    return nanos >= NEVER - now ? NEVER : now + nanos;
  }

  /** The timeouts of InfiniBand are 4.096 µs × 2^n. */
  public static long nanosOfExponent(int exponent) {
    return 4096L << exponent;
  }

  public Timer create(Runnable action) {
    return new Timer(action);
  }

  public long now() {
    return now;
  }

  public void setTime(long time) {
    now = time;
  }

  /** No timer fires before this time, though none may fire at it. */
  public long nextDeadline() {
    return size == 0 ? NEVER : at(0).key;
  }

  /** Fires the timers that are due. */
  public void expire() {
    while (nextDeadline() <= now) {
      Timer timer = at(0);
      if (timer.deadline > now && timer.isRunning()) {
        timer.key = timer.deadline;
        siftDown(timer);
        continue;
      }
      removeFirst();
      if (timer.isRunning()) {
        timer.stop();
        timer.action.run();
      }
    }
  }

  private void removeFirst() {
    at(0).index = -1;
    Timer last = at(--size);
    heap[size] = null;
    if (size > 0) {
      siftDown(last);
    }
  }

  private void siftUp(Timer timer, int from) {
    int hole = from;
    while (hole > 0 && at((hole - 1) / 2).key > timer.key) {
      place(at((hole - 1) / 2), hole);
      hole = (hole - 1) / 2;
    }
    place(timer, hole);
  }

  private void siftDown(Timer timer) {
    int hole = 0;
    for (int child = 1; child < size; child = 2 * hole + 1) {
      if (child + 1 < size && at(child + 1).key < at(child).key) {
        child++;
      }
      if (at(child).key >= timer.key) {
        break;
      }
      place(at(child), hole);
      hole = child;
    }
    place(timer, hole);
  }

  private void place(Timer timer, int index) {
    heap[index] = timer;
    timer.index = index;
  }

  private Timer at(int index) {
    return requireNonNull(heap[index]);
  }
}
