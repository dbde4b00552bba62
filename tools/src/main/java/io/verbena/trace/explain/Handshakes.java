package io.verbena.trace.explain;

import static java.util.Objects.requireNonNull;

import io.verbena.packet.mad.Cm;
import io.verbena.packet.mad.CmMessage;
import io.verbena.packet.mad.Field;
import io.verbena.packet.mad.Mad;
import io.verbena.packet.mad.RejectReason;
import io.verbena.trace.Ends;
import io.verbena.trace.Mads;
import io.verbena.trace.TracedPacket;
import io.verbena.trace.Words;
import io.verbena.trace.explain.Finding.Severity;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Follows the connection manager, which names both ends of a connection, or says why not. */
final class Handshakes {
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
  record Id(Ends ends, int value) {}

  /** SIDR names no queue pair of its sender's, so its flows are numbered below all real ones. */
  private int lookups = Flow.NO_QUEUE_PAIR;

  private final Flows flows;

  /** By the ID of the request: the flow towards its sender. */
  private final Map<Id, Flow> asked = new HashMap<>();

  Handshakes(Flows flows) {
    this.flows = flows;
  }

  Mark accept(TracedPacket traced, Mad mad, CmMessage message) {
    Id own = new Id(traced.ends(), mad.get(Cm.LOCAL_COMM_ID));
    if (message == CmMessage.REQ || message == CmMessage.SIDR_REQ) {
      return onRequest(traced, mad, message, own);
    }
    Field answers = message == CmMessage.SIDR_REP ? Cm.SidrRep.REQUEST_ID : Cm.REMOTE_COMM_ID;
    Flow flow = asked.get(new Id(traced.ends().reversed(), mad.get(answers)));
    if (flow != null) {
      requireNonNull(flow.handshake).answered = true;
      if (message == CmMessage.REP && flow.reverse == null) {
        Flow other = flows.fresh(traced.ends().reversed(), mad.get(Cm.Rep.LOCAL_QPN));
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

  private Mark onRequest(TracedPacket traced, Mad mad, CmMessage message, Id id) {
    Flow flow = asked.get(id);
    if (flow != null) {
      Handshake handshake = requireNonNull(flow.handshake);
      handshake.tries++;
      handshake.latest = traced.time();
      flow.packets++;
      return Mark.RESENT;
    }
    boolean connects = message == CmMessage.REQ;
    flow = flows.fresh(traced.ends().reversed(), connects ? mad.get(Cm.Req.LOCAL_QPN) : --lookups);
    flow.handshake = new Handshake(id, Mads.service(message, mad), traced);
    flow.mtu = connects ? Mads.pathMtu(mad) : 0;
    flow.packets++;
    asked.put(id, flow);
    return Mark.ORDINARY;
  }

  private static Mark onVerdict(TracedPacket traced, Mad mad, CmMessage message, Flow flow) {
    String why;
    if (message == CmMessage.REJ) {
      int reason = mad.get(Cm.Rej.REASON);
      // A sender that gives up says so in a REJ, and then the silence is what went wrong.
      if (flow.handshake != null && !flow.handshake.answered && flow.handshake.tries > 1) {
        return Mark.TROUBLE;
      }
      String data = Mads.privateData(mad, Cm.Rej.PRIVATE_DATA);
      why =
          "rejected the connection: "
              + RejectReason.explain(reason)
              + (data.isEmpty() ? "" : ". Its private data is " + data);
    } else if (message == CmMessage.SIDR_REP && mad.get(Cm.SidrRep.STATUS) != 0) {
      int status = mad.get(Cm.SidrRep.STATUS);
      why =
          "rejected the look-up%s (SIDR status %d)"
              .formatted(status == 1 ? ": nothing listens on that port" : "", status);
    } else {
      return Mark.ORDINARY;
    }
    flow.add(
        Cause.REJECTED,
        Severity.ERROR,
        traced.frame().number(),
        () -> traced.ends().source() + " " + why + ".");
    return Mark.TROUBLE;
  }

  /** Forgets a flow's handshake, and books it if it was never answered. */
  void finish(Flow flow) {
    Handshake handshake = flow.handshake;
    if (handshake == null) {
      return;
    }
    asked.remove(handshake.id);
    if (!handshake.answered && handshake.tries > 2) {
      flow.add(
          Cause.NO_ANSWER,
          Severity.ERROR,
          handshake.frame,
          () ->
              ("%s asked for %s %s in %s, and %s never answered. No device is open there, or a"
                      + " firewall or NAT is in the way. `verbena doctor HOST` tells which.")
                  .formatted(
                      flow.receiver(),
                      handshake.service,
                      Words.count(handshake.tries, "time"),
                      Words.time(Duration.between(handshake.start, handshake.latest)),
                      flow.sender()));
    }
  }
}
