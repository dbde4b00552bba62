package io.verbena.mad;

import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Limit;

/** Bounds the messages that peers can make a device hold. */
public final class MadMemoryBudget {
  private long messages;
  private long bytes;

  /** Takes room for one more message, if there is any. */
  public boolean take(int size) {
    if (messages >= DeviceLimits.of(Limit.PENDING_MADS) || !grow(size)) {
      return false;
    }
    messages++;
    return true;
  }

  boolean grow(int more) {
    if (bytes + more > DeviceLimits.of(Limit.PENDING_MAD_BYTES)) {
      return false;
    }
    bytes += more;
    return true;
  }

  public void giveBack(int size) {
    messages--;
    bytes -= size;
  }
}
