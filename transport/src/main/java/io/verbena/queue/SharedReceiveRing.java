package io.verbena.queue;

import io.verbena.engine.Limits;
import io.verbena.engine.Refusal;
import io.verbena.verbs.Limit;
import io.verbena.verbs.ReceiveRequest;
import java.util.function.IntConsumer;

/** A shared receive queue. Queue pairs of several event loops take from it, so it has a lock. */
public final class SharedReceiveRing implements ReceiveQueue {
  private final ReceiveRing ring;
  private final IntConsumer onLimit;
  private int limit;

  /** Makes a queue that tells {@code onLimit} the limit that it has fallen below. */
  public SharedReceiveRing(int depth, int maxEntries, IntConsumer onLimit) {
    this.ring = new ReceiveRing(depth, maxEntries);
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
    limit = Refusal.checkRange("limit", receives, 0, depth());
  }

  public synchronized int limit() {
    return limit;
  }

  public synchronized int depth() {
    return ring.depth();
  }

  public synchronized void resize(int depth) {
    int least = Math.max(1, Math.max(limit, ring.credits()));
    ring.resize(Refusal.checkRange("depth", depth, least, Limits.of(Limit.WORK_REQUESTS)));
  }

  @Override
  public Unpolled unpolled() {
    return ring.unpolled();
  }
}
