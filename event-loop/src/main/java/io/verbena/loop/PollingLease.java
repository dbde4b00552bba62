package io.verbena.loop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Decides when the loop's thread leaves the sockets to the program's threads.
 *
 * <p>While a thread polls in a busy loop, waking the loop for each packet would only cost both
 * time. So the loop stops watching the sockets, and looks in once a tick to see that the polling
 * goes on. A thread that is about to block says so, and the loop resumes at once. One that just
 * stops polling leaves packets waiting for up to a tick; a program that keeps doing so is trusted
 * ever less.
 */
public final class PollingLease {
  public static final long TICK_NANOS = 1_000_000;

  private static final long LONGEST_TICK_NANOS = 5_000_000;
  private static final int TICKS_PER_LEASE = 100;

  /** Polls further apart than this are not a busy loop. */
  private static final long MAX_GAP_NANOS = 250_000;

  private static final int BUSY_POLL_STREAK = 8;
  private static final long MIN_BACKOFF_NANOS = 4_000_000;
  private static final long MAX_BACKOFF_NANOS = 1_000_000_000;
  private static final VarHandle LAST_POLL;

  static {
    try {
      LAST_POLL = MethodHandles.lookup().findVarHandle(PollingLease.class, "lastPoll", long.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("lastPoll", e);
    }
  }

  private final AtomicInteger sleepers = new AtomicInteger();
  private volatile boolean held;
  private volatile long backoffUntil;
  private volatile boolean busyPolling;
  private long lastPoll;
  private long sendingNanos;
  private int streak;
  private long backoff = MIN_BACKOFF_NANOS;

  /** A program's thread polled from {@code start} to {@code end}. Called inside the engine. */
  void polled(long start, long end) {
    long gap = start - lastPoll - Math.min(sendingNanos, TICK_NANOS - MAX_GAP_NANOS);
    sendingNanos = 0;
    streak = gap < MAX_GAP_NANOS ? Math.min(streak + 1, BUSY_POLL_STREAK) : 0;
    if (busyPolling != (streak == BUSY_POLL_STREAK)) {
      busyPolling = streak == BUSY_POLL_STREAK;
    }
    LAST_POLL.setOpaque(this, end);
  }

  /** Sending between two polls is no pause, unless it lasts a tick. Called inside the engine. */
  void sent(long nanos) {
    sendingNanos += nanos;
  }

  /**
   * Whether the program's threads should have the sockets.
   *
   * @param busy whether one is in the engine now, which can keep it from polling for a while
   */
  boolean isWanted(long now, boolean busy) {
    return busyPolling
        && now - (long) LAST_POLL.getOpaque(this) < (busy ? TICK_NANOS : MAX_GAP_NANOS)
        && now >= backoffUntil
        && sleepers.get() == 0;
  }

  /**
   * A look takes the poller's core, and one a millisecond shows in the 99th percentile. So the
   * ticks of a long lease are longer, by up to a hundredth of its length.
   */
  static long tickNanos(long heldNanos) {
    return Math.clamp(heldNanos / TICKS_PER_LEASE, TICK_NANOS, LONGEST_TICK_NANOS);
  }

  boolean isHeld() {
    return held;
  }

  void grant() {
    held = true;
  }

  void revoke() {
    held = false;
  }

  /** A thread starts or stops blocking for a completion, which the loop then has to deliver. */
  void addSleepers(int change) {
    sleepers.addAndGet(change);
  }

  /**
   * A thread stops polling without blocking. Any other that polls soon earns the lease again.
   * Returns whether the loop has to be woken.
   */
  boolean resign() {
    if (!busyPolling) {
      return false;
    }
    streak = 0;
    busyPolling = false;
    return held;
  }

  /** Looks back on a lease, once the loop knows whether packets were left waiting. */
  void updateBackoff(long start, long end, boolean packetsWaited) {
    if (end - start > 4 * TICK_NANOS) {
      backoff = MIN_BACKOFF_NANOS;
    } else if (packetsWaited && end - start >= TICK_NANOS) {
      backoffUntil = end + backoff;
      backoff = Math.min(2 * backoff, MAX_BACKOFF_NANOS);
    }
  }
}
