package io.verbena.mad;

import io.verbena.engine.Limits;
import io.verbena.verbs.Limit;

/** Bounds the messages that peers can make a device hold. */
public final class Budget {
  private long messages;
  private long bytes;

  /** Takes room for one more message, if there is any. */
  public boolean take(int size) {
    if (messages >= Limits.of(Limit.PENDING_MADS) || !grow(size)) {
      return false;
    }
    messages++;
    return true;
  }

  boolean grow(int more) {
    if (bytes + more > Limits.of(Limit.PENDING_MAD_BYTES)) {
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
