package io.verbena.trace.html;

import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.trace.TraceEvent;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.explain.EventAnnotation;
import org.jspecify.annotations.Nullable;

/** One line of the diagram: an event, and the later packets of its message if they follow it. */
final class DiagramRow {
  final TraceEvent event;
  final EventAnnotation mark;

  /** How many events were left out just before this one. */
  long omitted;

  int events = 1;
  private @Nullable Packet last;

  DiagramRow(TraceEvent event, EventAnnotation mark) {
    this.event = event;
    this.mark = mark;
    this.last = event instanceof TracedPacket traced ? traced.packet() : null;
  }

  /** Takes the next packet of this row's message. Returns false for anything else. */
  boolean merge(TraceEvent next, EventAnnotation nextMark) {
    if (last == null
        || nextMark != mark
        || mark == EventAnnotation.TROUBLE
        || !(event instanceof TracedPacket first && next instanceof TracedPacket traced)) {
      return false;
    }
    Packet packet = traced.packet();
    if (packet == null
        || packet.operation().startsMessage()
        || !traced.ends().equals(first.ends())
        || packet.bth().destinationQp() != last.bth().destinationQp()
        || packet.bth().psn() != Psn.add(last.bth().psn(), 1)) {
      return false;
    }
    last = packet;
    events++;
    return true;
  }

  /** The packets that it has absorbed, in words. */
  String more() {
    return events == 1 || last == null
        ? ""
        : "+%d, to %sPSN %d"
            .formatted(events - 1, last.operation().endsMessage() ? "LAST " : "", last.bth().psn());
  }

  /** The class that colours it. */
  String style() {
    if (mark != EventAnnotation.ORDINARY) {
      return mark == EventAnnotation.TROUBLE ? "trouble" : "resent";
    }
    if (!(event instanceof TracedPacket traced) || last == null) {
      return "response";
    }
    if (traced.isManagement()) {
      return "management";
    }
    return last.operation().kind().isResponse() ? "response" : "request";
  }
}
