package io.verbena.fabric.node;

import io.verbena.fabric.cable.LinkPacket;
import io.verbena.fabric.cable.LinkPort;
import io.verbena.link.HopTelemetry;
import io.verbena.mad.PortCounter;
import io.verbena.packet.header.CableHeader;
import io.verbena.timer.Timers;

/** Tells senders of a switch port's queue: by an ECN mark, and by a stamp if they ask for one. */
public record CongestionMarker(Timers timers, int id, Hop hop) {
  /** Whose stamp a packet arrives with. */
  public enum Hop {
    LAST,
    BUSIEST
  }

  /** The data rate of 4X QDR, for a cable that has no limit. */
  private static final long NOMINAL_BITS_PER_SECOND = 32_000_000_000L;

  /**
   * The threshold exceeds a burst of one sender, which queues for a moment even on an idle link.
   */
  private static final long MARK_ABOVE_BYTES = 100_000;

  void mark(LinkPacket packet, LinkPort port) {
    // What came in this very turn has not had to wait.
    long queued = packet.queuedAt < timers.now() ? port.queuedBytes() : 0;
    if ((packet.marks & CableHeader.ECN) != 0 && queued > MARK_ABOVE_BYTES) {
      packet.marks |= CableHeader.ECN;
    }
    if ((packet.marks & CableHeader.WANTS_TELEMETRY) == 0) {
      return;
    }
    long limit = port.impairment().bitsPerSecond();
    long rate = limit > 0 ? limit : NOMINAL_BITS_PER_SECOND;
    HopTelemetry stamp = packet.telemetry();
    // A slower port is the busier one of two whose queues take equally long.
    double theirs = stamp.isStamped() ? (stamp.queueBytes() + 1.0) / stamp.bitsPerSecond() : 0;
    if (hop == Hop.LAST || (queued + 1.0) / rate >= theirs) {
      stamp.set(id, queued, 4 * port.counter(PortCounter.XMIT_DATA), timers.now(), rate);
    }
  }
}
