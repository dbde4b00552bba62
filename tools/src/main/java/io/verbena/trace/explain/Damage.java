package io.verbena.trace.explain;

import io.verbena.packet.capture.Decoded;
import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.RxeFlushIcrc;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.explain.Finding.Severity;
import java.nio.ByteBuffer;

/** Packets that their receiver has to drop unread. */
final class Damage {
  static final String BAD_ICRC =
      " has a wrong ICRC, so its receiver drops it in silence. It was damaged or rewritten on the"
          + " way.";

  private Damage() {}

  static boolean isIn(TracedPacket traced) {
    return switch (traced.decoded()) {
      case Decoded.Transport whole -> !whole.crcsHold() && !isRxeFlush(traced);
      case Decoded.Malformed _ -> true;
      case Decoded.Cut _ -> false;
    };
  }

  /** Whether this is a FLUSH with the ICRC that only Linux rxe writes. */
  static boolean isRxeFlush(TracedPacket traced) {
    if (!(traced.decoded() instanceof Decoded.Transport whole) || whole.icrcHolds()) {
      return false;
    }
    int bth = whole.bthOffset();
    int length = whole.packet().length();
    if (!RxeFlushIcrc.appliesTo(traced.frame().bytes(), bth, length)) {
      return false;
    }
    ByteBuffer copy = ByteBuffer.allocate(bth + length);
    new RxeFlushIcrc().toStandard(copy.put(0, traced.frame().bytes(), 0, bth + length), bth);
    int route = whole.routeOffset();
    return Icrc.holds(whole.encapsulation(), copy, route, copy.limit() - route);
  }

  static void book(TracedPacket traced, Flow flow) {
    long frame = traced.frame().number();
    String packet = "A packet from " + flow.sender() + " to " + flow.receiver();
    if (Boolean.FALSE.equals(traced.icrcHolds())) {
      flow.add(Cause.BAD_ICRC, Severity.WARNING, frame, () -> packet + BAD_ICRC);
    } else if (traced.decoded() instanceof Decoded.Malformed malformed) {
      flow.add(
          Cause.MALFORMED,
          Severity.WARNING,
          frame,
          () -> packet + " cannot be read: " + malformed.reason() + ".");
    } else {
      flow.add(
          Cause.BAD_VCRC,
          Severity.WARNING,
          frame,
          () -> packet + " has a wrong VCRC: it was damaged on the last link. Check that cable.");
    }
  }
}
