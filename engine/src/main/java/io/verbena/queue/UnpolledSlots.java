package io.verbena.queue;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * The places in a work queue that finished requests still hold. As on hardware, a place is free
 * only when its completion has been polled; so a completion queue that is as large as its work
 * queues cannot overrun.
 */
public final class UnpolledSlots {
  private AtomicInteger counter = new AtomicInteger();

  public void hold() {
    counter.incrementAndGet();
  }

  /** Frees every place, as a reset does. Completions that are still queued free nothing. */
  public void forget() {
    counter = new AtomicInteger();
  }

  int count() {
    return counter.get();
  }

  AtomicInteger counter() {
    return counter;
  }
}
