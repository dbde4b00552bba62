package io.verbena.shim.ring;

import static io.verbena.linux.Errno.ENOMEM;

import io.verbena.linux.ErrnoException;

/**
 * The heap that all send queues' copies of their requests may take. One store to a ring's index can
 * post a whole queue, so with no bound a program could fill the heap.
 */
public final class WqeCopyBudget {
  private final long most;
  private long used;

  public WqeCopyBudget(long bytes) {
    most = bytes;
  }

  /** Takes what a new queue cannot do without. */
  void require(long bytes) {
    if (used + bytes > most) {
      throw new ErrnoException(
          ENOMEM,
          "Send queues fill the %d MiB that the daemon has for them. Use fewer or shallower ones, or a larger -Xmx in VERBENA_JAVA_OPTS.",
          most >> 20);
    }
    used += bytes;
  }

  /** Takes room for a queue to grow in, but leaves half for new queues. */
  boolean request(long bytes) {
    boolean granted = used + bytes <= most / 2;
    used += granted ? bytes : 0;
    return granted;
  }

  void giveBack(long bytes) {
    used -= bytes;
  }
}
