package io.verbena.shim.program;

import static io.verbena.linux.Errno.ENOMEM;

import io.verbena.linux.ErrnoException;

/**
 * The part of the daemon's heap that programs' objects may take. A program gets the less of it the
 * more it has, so one that takes all it can is refused while others are not.
 */
public final class HeapBudget {
  /** A program may have this many times what is still free. */
  private static final int GREED = 4;

  private static final long WORTH_COLLECTING_BYTES = 16 << 20;

  private static final String HEAP = "bytes of its heap";

  private final long most;
  private final Runnable onShrunk;
  private long used;
  private long peak;

  /** Makes a budget that runs {@code onShrunk} when much of what was in use has become garbage. */
  public HeapBudget(long bytes, Runnable onShrunk) {
    this.most = bytes;
    this.onShrunk = onShrunk;
  }

  public Account open(UserQuota user) {
    return new Account(user);
  }

  /** Queues grow inside every event loop. */
  private synchronized boolean tryTake(Account by, long bytes, int greed) {
    boolean granted = by.own + bytes <= greed * (most - used - bytes);
    used += granted ? bytes : 0;
    by.own += granted ? bytes : 0;
    peak = Math.max(peak, used);
    return granted;
  }

  /** Returns whether much has now become garbage. */
  private synchronized boolean release(Account by, long bytes) {
    by.own -= bytes;
    used -= bytes;
    boolean shrunk = peak - used > Math.max(used, WORTH_COLLECTING_BYTES);
    peak = shrunk ? used : peak;
    return shrunk;
  }

  /** What one program has. */
  public final class Account {
    private final UserQuota user;
    private long own;

    private Account(UserQuota user) {
      this.user = user;
    }

    /** What the program's user has, of the heap and of all else. */
    public UserQuota user() {
      return user;
    }

    /** Takes what a new object cannot do without. */
    public void require(long bytes) {
      user.take(HEAP, bytes, most);
      if (!take(bytes, GREED)) {
        throw new ErrnoException(
            ENOMEM,
            "This program has %d of the %d MiB that the daemon has for objects, and the rest is in use or kept for others. Use fewer or shallower queues, or a larger -Xmx in VERBENA_JAVA_OPTS.",
            own >> 20,
            most >> 20);
      }
    }

    /** Takes room for a queue to grow in, but leaves more for new objects. */
    public boolean request(long bytes) {
      return user.tryTake(HEAP, bytes, most) && take(bytes, 1);
    }

    /** The user has been charged already. */
    private boolean take(long bytes, int greed) {
      boolean granted = tryTake(this, bytes, greed);
      if (!granted) {
        user.giveBack(HEAP, bytes);
      }
      return granted;
    }

    public void giveBack(long bytes) {
      user.giveBack(HEAP, bytes);
      if (release(this, bytes)) {
        onShrunk.run();
      }
    }
  }
}
