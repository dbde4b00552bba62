package io.verbena.cable;

import io.verbena.engine.Timers;
import java.util.ArrayDeque;
import java.util.function.Consumer;

/** The stretch of a cable that loses, garbles and delays packets. It keeps their order. */
final class Hazard {
  /** Above all data lanes' credits. Only SMPs, which need none, can fill a cable this far. */
  private static final int MAX_DELAYED = 1 << 14;

  private final Backplane backplane;
  private final Consumer<LinkPacket> next;
  private final ArrayDeque<LinkPacket> delayed = new ArrayDeque<>(0);
  private final Timers.Timer timer;
  private Impairment impairment = Impairment.NONE;

  Hazard(Backplane backplane, Consumer<LinkPacket> next) {
    this.backplane = backplane;
    this.next = next;
    timer = backplane.timers().create(this::passDue);
  }

  Impairment impairment() {
    return impairment;
  }

  void impair(Impairment changed) {
    impairment = changed;
    passDue();
  }

  void pass(LinkPacket packet) {
    if (impairment.loss() > 0 && backplane.random().nextDouble() < impairment.loss()) {
      packet.lost = true;
    } else if (impairment.corruption() > 0
        && backplane.random().nextDouble() < impairment.corruption()) {
      garble(packet);
    }
    boolean full = delayed.size() >= MAX_DELAYED && packet.lane == LinkPacket.MANAGEMENT_LANE;
    packet.lost |= full;
    if (impairment.delayNanos() == 0 || full) {
      next.accept(packet);
      return;
    }
    packet.queuedAt = backplane.timers().now();
    delayed.addLast(packet);
    if (!timer.isRunning()) {
      timer.startIn(impairment.delayNanos());
    }
  }

  private void garble(LinkPacket packet) {
    if (packet.length() > 0) {
      packet.seal(backplane.crcs());
      int at = packet.offset() + backplane.random().nextInt(packet.length());
      packet.bytes().put(at, (byte) (packet.bytes().get(at) ^ 1 << backplane.random().nextInt(8)));
      packet.suspect = true;
    }
  }

  private void passDue() {
    while (!delayed.isEmpty()) {
      long left = delayed.getFirst().queuedAt + impairment.delayNanos() - backplane.timers().now();
      if (left > 0) {
        timer.startIn(left);
        return;
      }
      next.accept(delayed.removeFirst());
    }
  }

  /** The link has gone, and with it all that was on the way. */
  void flush() {
    timer.release();
    while (!delayed.isEmpty()) {
      delayed.removeFirst().release();
    }
  }
}
