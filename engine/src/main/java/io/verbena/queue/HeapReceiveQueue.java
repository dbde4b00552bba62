package io.verbena.queue;

import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.ReceiveRequest;

/** A Java program's receive queue. */
public final class HeapReceiveQueue implements ReceiveQueue {
  private final EntryRing<Wqe> ring;
  private final UnpolledSlots unpolled = new UnpolledSlots();
  private final int maxEntries;

  public HeapReceiveQueue(int depth, int maxEntries) {
    this.ring = new EntryRing<>(depth, Wqe::new);
    this.maxEntries = maxEntries;
  }

  public void post(ReceiveRequest request) {
    checkFits(request, ring.size() + unpolled.count(), ring.capacity(), maxEntries);
    ring.add().setList(request);
  }

  /** Refuses a request for which a queue that holds {@code used} has no room. */
  public static void checkFits(ReceiveRequest request, int used, int depth, int maxEntries) {
    if (used >= depth) {
      throw VerbsErrors.exhausted(
          "the receive queue is full, with %d requests. Poll for completions first, or raise its depth (receiveDepth)."
              .formatted(depth));
    }
    if (request.entries() > maxEntries) {
      throw VerbsErrors.invalid(
          "the request has %d entries, and maxReceiveEntries is %d. Raise it, or use fewer."
              .formatted(request.entries(), maxEntries));
    }
  }

  @Override
  public boolean take(Wqe into) {
    if (ring.size() == 0) {
      return false;
    }
    into.setList(ring.remove());
    unpolled.hold();
    return true;
  }

  @Override
  public int credits() {
    return ring.size();
  }

  @Override
  public int size() {
    return ring.size();
  }

  @Override
  public int capacity() {
    return ring.capacity();
  }

  @Override
  public void resize(int depth) {
    ring.resize(depth);
  }

  @Override
  public UnpolledSlots unpolled() {
    return unpolled;
  }
}
