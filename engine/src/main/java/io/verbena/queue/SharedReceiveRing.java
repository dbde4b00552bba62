package io.verbena.queue;

import io.verbena.resource.DeviceLimits;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.Limit;
import io.verbena.verbs.ReceiveRequest;
import java.util.function.IntConsumer;

/** Adds a limit to a receive queue, and a lock, since queue pairs of several engines share it. */
public final class SharedReceiveRing implements ReceiveQueue {
  private final ReceiveQueue ring;
  private final IntConsumer onLimit;
  private int limit;

  /** Makes a queue that tells {@code onLimit} the limit that it has fallen below. */
  public SharedReceiveRing(ReceiveQueue ring, IntConsumer onLimit) {
    this.ring = ring;
    this.onLimit = onLimit;
  }

  /** For a Java program. Another process posts to its storage by itself. */
  public synchronized void post(ReceiveRequest request) {
    ((HeapReceiveQueue) ring).post(request);
  }

  @Override
  public synchronized boolean take(Wqe into) {
    boolean taken = ring.take(into);
    if (taken && limit > 0 && ring.size() < limit) {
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
    limit = VerbsErrors.checkRange("limit", receives, 0, capacity());
  }

  public synchronized int limit() {
    return limit;
  }

  @Override
  public synchronized int size() {
    return ring.size();
  }

  @Override
  public synchronized int capacity() {
    return ring.capacity();
  }

  @Override
  public synchronized void resize(int depth) {
    int least = Math.max(1, Math.max(limit, ring.size()));
    ring.resize(
        VerbsErrors.checkRange("depth", depth, least, DeviceLimits.of(Limit.WORK_REQUESTS)));
  }

  @Override
  public UnpolledSlots unpolled() {
    return ring.unpolled();
  }
}
