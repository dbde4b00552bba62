package io.verbena.trace.explain;

import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.crc.Icrc;
import io.verbena.packet.crc.RxeFlushIcrc;
import io.verbena.trace.TracedPacket;
import java.nio.ByteBuffer;

/** Explains packets that are malformed or have a wrong CRC, which their receiver drops unread. */
final class CorruptPacketExplainer {
  static final String BAD_ICRC =
      " has a wrong ICRC, so its receiver drops it in silence. It was damaged or rewritten on the"
          + " way.";

  private CorruptPacketExplainer() {}

  static boolean isIn(TracedPacket traced) {
    return switch (traced.decoded()) {
      case DecodedFrame.Transport whole -> !whole.crcsHold() && !isRxeFlush(traced);
      case DecodedFrame.Malformed _ -> true;
      case DecodedFrame.Cut _ -> false;
    };
  }

  /** Whether this is a FLUSH with the ICRC that only Linux rxe writes. */
  static boolean isRxeFlush(TracedPacket traced) {
    if (!(traced.decoded() instanceof DecodedFrame.Transport whole) || whole.icrcHolds()) {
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

  static void addFinding(TracedPacket traced, QpFlow flow) {
    long frame = traced.frame().number();
    String packet = "A packet from " + flow.sender() + " to " + flow.receiver();
    if (Boolean.FALSE.equals(traced.icrcHolds())) {
      flow.add(FindingCause.BAD_ICRC, frame, () -> packet + BAD_ICRC);
    } else if (traced.decoded() instanceof DecodedFrame.Malformed malformed) {
      flow.add(
          FindingCause.MALFORMED,
          frame,
          () -> packet + " cannot be read: " + malformed.reason() + ".");
    } else {
      flow.add(
          FindingCause.BAD_VCRC,
          frame,
          () -> packet + " has a wrong VCRC: it was damaged on the last link. Check that cable.");
    }
  }
}
