package io.verbena.shim.program;

import static io.verbena.linux.Errno.EMFILE;
import static io.verbena.linux.Errno.ENOMEM;

import io.verbena.linux.ErrnoException;
import io.verbena.shim.os.DescriptorReserve;
import java.util.HashMap;
import java.util.Map;

/** Keeps one user of the system service to a quarter of each of its limits. */
public final class UserQuota {
  /** For a daemon that has only one user. It counts nothing. */
  public static final UserQuota UNLIMITED = new UserQuota(false);

  private static final int PARTS = 4;

  private static final String HOLDERS = "processes, open devices and channels";

  private final boolean limited;
  private final Map<String, Long> used = new HashMap<>();

  public UserQuota() {
    this(true);
  }

  private UserQuota(boolean limited) {
    this.limited = limited;
  }

  /**
   * Takes some of what the whole service has {@code limit} of, if the user may have that much.
   *
   * @param what names the resource, in the plural
   */
  public synchronized boolean tryTake(String what, long amount, long limit) {
    if (!limited) {
      return true;
    }
    boolean granted = used.getOrDefault(what, 0L) + amount <= limit / PARTS;
    if (granted) {
      used.merge(what, amount, Long::sum);
    }
    return granted;
  }

  /** As {@link #tryTake}, but a refusal is thrown. */
  public void take(String what, long amount, long limit) {
    take(what, amount, limit, ENOMEM);
  }

  /** Counts one more of the things that keep descriptors open in the daemon. */
  public void takeDescriptors() {
    take(HOLDERS, 1, DescriptorReserve.MOST_HOLDERS, EMFILE);
  }

  public void giveBackDescriptors() {
    giveBack(HOLDERS, 1);
  }

  private void take(String what, long amount, long limit, int errno) {
    if (!tryTake(what, amount, limit)) {
      throw new ErrnoException(
          errno,
          "One user of the system service may have %d %s, and this user has reached that. Close some first.",
          limit / PARTS,
          what);
    }
  }

  public synchronized boolean has(String what) {
    return used.containsKey(what);
  }

  public synchronized void giveBack(String what, long amount) {
    if (limited) {
      used.computeIfPresent(what, (_, had) -> had == amount ? null : had - amount);
    }
  }
}
