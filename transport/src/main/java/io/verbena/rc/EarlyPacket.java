package io.verbena.rc;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Timers;
import io.verbena.link.Arrival;
import io.verbena.link.PacketBuffer;
import io.verbena.packet.header.Packet;
import org.jspecify.annotations.Nullable;

/**
 * A request that came just before its receive, and is held for a moment in place of an RNR NAK.
 * Blocking programs post each receive only when they are done with the last message, so they lose
 * that race all the time. One packet is enough: a sender with no credits sends no more.
 */
final class EarlyPacket {
  /** Well under the least ACK timeout. */
  private static final long PATIENCE_NANOS = 2_000_000;

  private final Timers.Timer timer;
  private @Nullable Arrival copy;

  EarlyPacket(Timers timers, Runnable giveUp) {
    timer = timers.create(giveUp);
  }

  void hold(Arrival arrival) {
    if (copy == null) {
      copy = new Arrival(PacketBuffer.allocate(Packet.MAX_LENGTH));
    }
    copy.copyOf(arrival);
    timer.startIn(PATIENCE_NANOS);
  }

  boolean isHeld() {
    return timer.isRunning();
  }

  Arrival take() {
    timer.stop();
    return requireNonNull(copy);
  }

  void release() {
    timer.release();
  }
}
