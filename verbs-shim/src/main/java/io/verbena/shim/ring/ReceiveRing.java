package io.verbena.shim.ring;

import io.verbena.linux.StructValue;
import io.verbena.queue.ReceiveQueue;
import io.verbena.queue.Wqe;
import io.verbena.resource.DeviceLimits;

/** A receive queue, shared or not. The program posts to it without telling the daemon. */
public interface ReceiveRing extends ReceiveQueue {
  /** A peer that was told of no receives would never hear of the next one. */
  @Override
  default int credits() {
    return UNCOUNTED;
  }

  int maxEntries();

  /** The response for a shared queue that is to have a number. */
  StructValue response(int number);

  void close();

  /** Makes a receive fail when it is used, since no region has key 0. */
  static void spoil(Wqe receive) {
    receive.add(0, DeviceLimits.MESSAGE_BYTES, 0);
  }
}
