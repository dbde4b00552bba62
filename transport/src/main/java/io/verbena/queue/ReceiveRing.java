package io.verbena.queue;

import io.verbena.engine.Refusal;
import io.verbena.verbs.ReceiveRequest;

/** A Java program's receive queue. */
public final class ReceiveRing implements ReceiveQueue {
  private final Ring<Wqe> ring;
  private final Unpolled unpolled = new Unpolled();
  private final int maxEntries;

  public ReceiveRing(int depth, int maxEntries) {
    this.ring = new Ring<>(depth, Wqe::new);
    this.maxEntries = maxEntries;
  }

  public void post(ReceiveRequest request) {
    checkFits(request, ring.size() + unpolled.count(), ring.capacity(), maxEntries);
    ring.add().setList(request);
  }

  /** Refuses a request for which a queue that holds {@code used} has no room. */
  public static void checkFits(ReceiveRequest request, int used, int depth, int maxEntries) {
    if (used >= depth) {
      throw Refusal.exhausted(
          "the receive queue is full, with %d requests. Poll for completions first, or raise its depth (receiveDepth)."
              .formatted(depth));
    }
    if (request.entries() > maxEntries) {
      throw Refusal.invalid(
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

  int depth() {
    return ring.capacity();
  }

  void resize(int depth) {
    ring.resize(depth);
  }

  @Override
  public Unpolled unpolled() {
    return unpolled;
  }
}
