package io.verbena.rc;

import io.verbena.link.HopTelemetry;
import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.ReportEth;
import io.verbena.qp.QpContext;
import io.verbena.verbs.Counter;

/**
 * What a responder has to tell a Verbena beyond an ACK: what it holds, and what switches stamped.
 */
final class SackReporter {
  private final QpContext qp;
  private final ReorderBuffer held;
  private final HopTelemetry stamp = new HopTelemetry();
  private int probe = ReportEth.NO_PROBE;
  private boolean owed;
  private boolean naming;

  SackReporter(QpContext qp, ReorderBuffer held) {
    this.qp = qp;
    this.held = held;
  }

  /** A bitmap promises selective repeat. Without it a SEND is held too, but may be given up. */
  void nameHeldPackets() {
    naming = true;
  }

  void owe() {
    owed = true;
  }

  void answer(int probe) {
    this.probe = probe;
    owed = true;
  }

  /** Keeps a request's stamp for the next ACK. */
  void onStamp(HopTelemetry telemetry) {
    stamp.copyOf(telemetry);
  }

  boolean isOwed() {
    return owed;
  }

  /** Whether a plain ACK would leave something out. */
  boolean hasNews() {
    return owed || stamp.isStamped();
  }

  /** Writes a REPORT, but for its AETH. */
  Packet write(OutboundBatch out, long expected) {
    int bytes = !naming ? 0 : (int) Math.ceilDiv(Math.max(0, held.end() - expected), Byte.SIZE);
    Packet packet = qp.peer().add(out, Operation.REPORT, bytes, 0, expected - 1);
    packet
        .reportEth()
        .set(
            probe,
            stamp.id(),
            stamp.queueBytes(),
            stamp.sentBytes(),
            stamp.timeNanos(),
            stamp.bitsPerSecond());
    long psn = expected;
    for (int at = 0; at < bytes; at++) {
      int bits = 0;
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        bits = bits << 1 | (held.get(psn++) == null ? 0 : 1);
      }
      packet.buffer().put(packet.payloadOffset() + at, (byte) bits);
    }
    qp.engine().counters().increment(Counter.REPORTS_SENT);
    return packet;
  }

  void clear() {
    owed = false;
    probe = ReportEth.NO_PROBE;
    stamp.clear();
  }
}
