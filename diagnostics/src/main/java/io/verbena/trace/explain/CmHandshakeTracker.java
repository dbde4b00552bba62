package io.verbena.trace.explain;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.CmFields;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.MadField;
import io.verbena.packet.mad.RejectReason;
import io.verbena.trace.HumanFormat;
import io.verbena.trace.MadDescriptions;
import io.verbena.trace.PacketAddresses;
import io.verbena.trace.TracedPacket;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Follows the connection manager, which names both ends of a connection, or says why not. */
final class CmHandshakeTracker {
  /** A request to connect, or to look up a service. */
  static final class Handshake {
    final Id id;
    final String service;
    final long frame;
    final Instant start;
    Instant latest;
    int tries = 1;
    boolean answered;

    Handshake(Id id, String service, TracedPacket request) {
      this.id = id;
      this.service = service;
      this.frame = request.frame().number();
      this.start = request.time();
      this.latest = start;
    }
  }

  /** A communication ID, and the hosts that its owner's messages go between. */
  record Id(PacketAddresses ends, int value) {}

  /** SIDR names no queue pair of its sender's, so its flows are numbered below all real ones. */
  private int lookups = QpFlow.NO_QUEUE_PAIR;

  private final QpFlowTable flows;

  /** By the ID of the request: the flow towards its sender. */
  private final Map<Id, QpFlow> asked = new HashMap<>();

  CmHandshakeTracker(QpFlowTable flows) {
    this.flows = flows;
  }

  EventAnnotation accept(TracedPacket traced, Mad mad, CmMessage message) {
    Id own = new Id(traced.ends(), mad.get(CmFields.LOCAL_COMM_ID));
    if (message == CmMessage.REQ || message == CmMessage.SIDR_REQ) {
      return onRequest(traced, mad, message, own);
    }
    MadField answers =
        message == CmMessage.SIDR_REP ? CmFields.SidrRep.REQUEST_ID : CmFields.REMOTE_COMM_ID;
    QpFlow flow = asked.get(new Id(traced.ends().reversed(), mad.get(answers)));
    if (flow != null) {
      requireNonNull(flow.handshake).answered = true;
      if (message == CmMessage.REP && flow.reverse == null) {
        QpFlow other = flows.fresh(traced.ends().reversed(), mad.get(CmFields.Rep.LOCAL_QPN));
        other.mtu = flow.mtu;
        flows.pair(flow, other);
      }
    } else {
      flow = asked.get(own);
    }
    if (flow == null) {
      flow = flows.between(traced.ends());
    } else {
      flow.packets++;
    }
    return onVerdict(traced, mad, message, flow);
  }

  private EventAnnotation onRequest(TracedPacket traced, Mad mad, CmMessage message, Id id) {
    QpFlow flow = asked.get(id);
    if (flow != null) {
      Handshake handshake = requireNonNull(flow.handshake);
      handshake.tries++;
      handshake.latest = traced.time();
      flow.packets++;
      return EventAnnotation.RESENT;
    }
    boolean connects = message == CmMessage.REQ;
    flow =
        flows.fresh(
            traced.ends().reversed(), connects ? mad.get(CmFields.Req.LOCAL_QPN) : --lookups);
    flow.handshake = new Handshake(id, MadDescriptions.service(message, mad), traced);
    flow.mtu = connects ? MadDescriptions.pathMtu(mad) : 0;
    flow.packets++;
    asked.put(id, flow);
    return EventAnnotation.ORDINARY;
  }

  private static EventAnnotation onVerdict(
      TracedPacket traced, Mad mad, CmMessage message, QpFlow flow) {
    String why;
    if (message == CmMessage.REJ) {
      int reason = mad.get(CmFields.Rej.REASON);
      // A sender that gives up says so in a REJ, and then the silence is what went wrong.
      if (flow.handshake != null && !flow.handshake.answered && flow.handshake.tries > 1) {
        return EventAnnotation.TROUBLE;
      }
      String data = MadDescriptions.privateData(mad, CmFields.Rej.PRIVATE_DATA);
      why =
          "rejected the connection: "
              + RejectReason.explain(reason)
              + (data.isEmpty() ? "" : ". Its private data is " + data);
    } else if (message == CmMessage.SIDR_REP && mad.get(CmFields.SidrRep.STATUS) != 0) {
      int status = mad.get(CmFields.SidrRep.STATUS);
      why =
          "rejected the look-up%s (SIDR status %d)"
              .formatted(status == 1 ? ": nothing listens on that port" : "", status);
    } else {
      return EventAnnotation.ORDINARY;
    }
    flow.add(
        FindingCause.REJECTED,
        traced.frame().number(),
        () -> traced.ends().source() + " " + why + ".");
    return EventAnnotation.TROUBLE;
  }

  /** Forgets a flow's handshake, and reports it if it was never answered. */
  void finish(QpFlow flow) {
    Handshake handshake = flow.handshake;
    if (handshake == null) {
      return;
    }
    asked.remove(handshake.id);
    if (!handshake.answered && handshake.tries > 2) {
      flow.add(
          FindingCause.NO_ANSWER,
          handshake.frame,
          () ->
              ("%s asked for %s %s in %s, and %s never answered. No device is open there, or a"
                      + " firewall or NAT is in the way. `verbena doctor HOST` tells which.")
                  .formatted(
                      flow.receiver(),
                      handshake.service,
                      HumanFormat.count(handshake.tries, "time"),
                      HumanFormat.time(Duration.between(handshake.start, handshake.latest)),
                      flow.sender()));
    }
  }
}
