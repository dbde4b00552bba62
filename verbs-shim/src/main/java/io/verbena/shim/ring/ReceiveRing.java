package io.verbena.shim.ring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbena.engine.Limits;
import io.verbena.queue.ReceiveQueue;
import io.verbena.queue.Unpolled;
import io.verbena.queue.Wqe;
import io.verbena.shim.abi.Rxe;
import io.verbena.shim.abi.Values;

/** A receive queue, shared or not. The program posts to it without telling the daemon. */
public final class ReceiveRing implements ReceiveQueue {
  private static final int ENTRIES = Rxe.RECV_WQE.offsetOf("dma.num_sge");
  private static final int LIST = Rxe.RECV_WQE.size();

  private final Unpolled unpolled = new Unpolled();
  private final int maxEntries;
  private final Runnable onLimit;
  private SharedRing ring;
  private int limit;

  /** Makes a queue that runs {@code onLimit} when it falls below its limit. */
  public ReceiveRing(SharedFile file, int depth, int maxEntries, Runnable onLimit) {
    this.ring = new SharedRing(file, false, depth, LIST + maxEntries * Lists.ENTRY_BYTES);
    this.maxEntries = maxEntries;
    this.onLimit = onLimit;
  }

  @Override
  public boolean take(Wqe into) {
    int size = ring.size();
    if (size == 0) {
      return false;
    }
    long at = ring.slot(0);
    int entries = ring.memory.get(JAVA_INT, at + ENTRIES);
    into.start(ring.memory.get(JAVA_LONG, at));
    if (entries >= 0 && entries <= maxEntries) {
      Lists.copy(ring.memory, at + LIST, entries, Long.MAX_VALUE, into);
    } else {
      into.add(0, Limits.MESSAGE_BYTES, 0); // No region has key 0, so it fails when it is used.
    }
    ring.advance(1);
    unpolled.hold();
    if (size <= limit) {
      limit = 0;
      onLimit.run();
    }
    return true;
  }

  /** A peer that was told of no receives would never hear of the next one. */
  @Override
  public int credits() {
    return UNCOUNTED;
  }

  @Override
  public Unpolled unpolled() {
    return unpolled;
  }

  public int capacity() {
    return ring.capacity();
  }

  public int maxEntries() {
    return maxEntries;
  }

  public int limit() {
    return limit;
  }

  public void arm(int receives) {
    limit = receives;
  }

  public void resize(int depth) {
    ring = ring.resize("max_wr", depth);
  }

  public Values mapping() {
    return ring.mapping();
  }

  public void close() {
    ring.close();
  }
}
