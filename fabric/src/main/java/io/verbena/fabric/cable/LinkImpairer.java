package io.verbena.fabric.cable;

import io.verbena.timer.Timers;
import java.util.ArrayDeque;
import java.util.function.Consumer;

/** The stretch of a cable that loses, corrupts and delays packets. It keeps their order. */
final class LinkImpairer {
  /**
   * This exceeds all data lanes' credits. Only SMPs, which need none, can fill a cable this far.
   */
  private static final int MAX_DELAYED = 1 << 14;

  private final NodeScheduler scheduler;
  private final Consumer<LinkPacket> next;
  private final ArrayDeque<LinkPacket> delayed = new ArrayDeque<>(0);
  private final Timers.Timer timer;
  private LinkImpairment impairment = LinkImpairment.NONE;

  LinkImpairer(NodeScheduler scheduler, Consumer<LinkPacket> next) {
    this.scheduler = scheduler;
    this.next = next;
    timer = scheduler.timers().create(this::passDue);
  }

  LinkImpairment impairment() {
    return impairment;
  }

  void impair(LinkImpairment changed) {
    impairment = changed;
    passDue();
  }

  void pass(LinkPacket packet) {
    if (impairment.loss() > 0 && scheduler.random().nextDouble() < impairment.loss()) {
      packet.lost = true;
    } else if (impairment.corruption() > 0
        && scheduler.random().nextDouble() < impairment.corruption()) {
      corrupt(packet);
    }
    boolean full = delayed.size() >= MAX_DELAYED && packet.lane == LinkPacket.MANAGEMENT_LANE;
    packet.lost |= full;
    if (impairment.delayNanos() == 0 || full) {
      next.accept(packet);
      return;
    }
    packet.queuedAt = scheduler.timers().now();
    delayed.addLast(packet);
    if (!timer.isRunning()) {
      timer.startIn(impairment.delayNanos());
    }
  }

  private void corrupt(LinkPacket packet) {
    if (packet.length > 0) {
      packet.seal(scheduler.crcs());
      int at = packet.offset() + scheduler.random().nextInt(packet.length);
      packet.bytes().put(at, (byte) (packet.bytes().get(at) ^ 1 << scheduler.random().nextInt(8)));
      packet.needsCheck = true;
    }
  }

  private void passDue() {
    while (!delayed.isEmpty()) {
      long left = delayed.getFirst().queuedAt + impairment.delayNanos() - scheduler.timers().now();
      if (left > 0) {
        timer.startIn(left);
        return;
      }
      next.accept(delayed.removeFirst());
    }
  }

  /** Drops the delayed packets, when the link goes down. */
  void flush() {
    timer.release();
    while (!delayed.isEmpty()) {
      delayed.removeFirst().release();
    }
  }
}
