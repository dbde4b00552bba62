package io.verbena.queue;

import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Limit;
import io.verbena.verbs.ReceiveRequest;
import java.util.function.IntConsumer;

/** A shared receive queue. Queue pairs of several event loops take from it, so it has a lock. */
public final class SharedReceiveRing implements ReceiveQueue {
  private final HeapReceiveQueue ring;
  private final IntConsumer onLimit;
  private int limit;

  /** Makes a queue that tells {@code onLimit} the limit that it has fallen below. */
  public SharedReceiveRing(int depth, int maxEntries, IntConsumer onLimit) {
    this.ring = new HeapReceiveQueue(depth, maxEntries);
    this.onLimit = onLimit;
  }

  public synchronized void post(ReceiveRequest request) {
    ring.post(request);
  }

  @Override
  public synchronized boolean take(Wqe into) {
    boolean taken = ring.take(into);
    if (taken && ring.credits() < limit) {
      onLimit.accept(limit);
      limit = 0;
    }
    return taken;
  }

  /** No one queue pair can promise a receive that another may take first. */
  @Override
  public int credits() {
    return UNCOUNTED;
  }

  public synchronized void arm(int receives) {
    limit = VerbsErrors.checkRange("limit", receives, 0, depth());
  }

  public synchronized int limit() {
    return limit;
  }

  public synchronized int depth() {
    return ring.depth();
  }

  public synchronized void resize(int depth) {
    int least = Math.max(1, Math.max(limit, ring.credits()));
    ring.resize(
        VerbsErrors.checkRange("depth", depth, least, DeviceLimits.of(Limit.WORK_REQUESTS)));
  }

  @Override
  public UnpolledSlots unpolled() {
    return ring.unpolled();
  }
}
