package io.verbena.shim.os;

import io.verbena.linux.Errno;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;

/**
 * Keeps some of the daemon's descriptors free. Every request needs a few for a moment, so without
 * them one program's leak would cut off all programs. Linux gives out the lowest free number, so it
 * is enough that none of the highest is kept.
 */
public final class DescriptorReserve {
  private static final int FOR_REQUESTS = 16;

  /** These serve connections that are only told that there is no room, or ask for the status. */
  private static final int FOR_NEW_CONNECTIONS = 48;

  private static final long LIMIT = Libc.softLimit(Libc.RLIMIT_NOFILE);

  /**
   * How many processes, open devices and channels fit. Each takes up to four descriptors, and may
   * take one of the 65,000 or so mappings that Linux allows.
   */
  public static final long MOST_HOLDERS = Math.min(LIMIT / 4, 1 << 15);

  private DescriptorReserve() {}

  public static boolean mayAccept(int fd) {
    return fd < LIMIT - FOR_REQUESTS;
  }

  /** Refuses a descriptor that would stay open on a program's behalf. */
  public static void checkMayKeep(int fd) {
    if (fd >= LIMIT - FOR_REQUESTS - FOR_NEW_CONNECTIONS) {
      throw new ErrnoException(
          Errno.EMFILE,
          "The daemon is at its limit of %d descriptors. Close some channels or devices, or raise `ulimit -Hn`.",
          LIMIT);
    }
  }
}
