package io.verbena.trace.explain;

import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Psn;
import io.verbena.trace.HumanFormat;
import io.verbena.trace.explain.TraceFinding.Severity;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Explains what can be told of a flow only at its end: whether its troubles were ever overcome. */
final class FlowEndExplainer {
  /** The first sending and two more. One more can be a loss just before the trace ends. */
  private static final int STALL_TRIES = 3;

  /** The largest path MTU whose packets fit ordinary Ethernet. */
  private static final int ETHERNET_MTU = 1024;

  private static final String MTU_ADVICE =
      " Most likely the network does not carry the path MTU. Use a smaller one: `verbena doctor"
          + " HOST` finds the largest that fits.";

  private final QpFlow flow;
  private final QpFlowTable flows;

  FlowEndExplainer(QpFlow flow, QpFlowTable flows) {
    this.flow = flow;
    this.flows = flows;
  }

  void explain() {
    PsnTracker.Stall stall = flow.requests.stall;
    if (stall != null && stall.tries() >= STALL_TRIES) {
      // These are the stall's symptoms.
      flow.findings
          .values()
          .removeIf(f -> f.cause() == FindingCause.LOSS && f.frame() >= stall.first().frame());
      explain(stall);
    } else {
      flow.requests.endStall();
    }
    if (flow.requests.notReady != null) {
      flow.findings.computeIfPresent(
          FindingCause.RNR, (_, rnr) -> rnr.failed("The last such message was never accepted."));
    }
    if (flow.key.queuePair() == QpFlow.NO_QUEUE_PAIR && !flow.carriesSoundPackets) {
      flow.findings.computeIfPresent(
          FindingCause.BAD_ICRC,
          (_, icrc) ->
              icrc.failed(
                  "No packet in this direction has a right one, which points to NAT: the ICRC"
                      + " covers the addresses, the ports and the IPv4 ID."));
    }
    compareMtus();
  }

  private void compareMtus() {
    QpFlow reverse = flow.reverse;
    if (reverse != null
        && reverse.mtu > 0
        && flow.mtu > reverse.mtu
        && !flow.findings.containsKey(FindingCause.MTU_MISMATCH)
        && !reverse.findings.containsKey(FindingCause.MTU_MISMATCH)) {
      error(
          FindingCause.MTU_MISMATCH,
          0,
          "%s uses path MTU %d and %s uses %d. Give both queue pairs the same path_mtu."
              .formatted(flow.sender(), flow.mtu, flow.receiver(), reverse.mtu));
    }
  }

  private void explain(PsnTracker.Stall stall) {
    TracedRequest request = stall.first();
    String tried =
        "%s sent %s %s in %s"
            .formatted(
                flow.sender(),
                request,
                HumanFormat.count(stall.tries(), "time"),
                HumanFormat.time(Duration.between(request.time(), stall.latest().time())));
    QpFlow back = responsesAfter(request.frame());
    TracedResponse last = back == null ? null : back.lastResponse;
    Operation operation = request.operation();
    boolean large = request.payload() > ETHERNET_MTU && !flow.requests.mtuIsProven();
    if (last != null
        && operation.endsMessage()
        && !operation.startsMessage()
        && Psn.distance(last.expected(), request.psn()) < 0) {
      error(
          FindingCause.MTU_MISMATCH,
          request.frame(),
          "%s, but the full-sized packets before it never get here.".formatted(tried) + MTU_ADVICE);
    } else if (back != null && last != null && back.stray) {
      error(
          FindingCause.PSN_MISMATCH,
          last.frame(),
          "%s, but %s expects PSN %d. Its rq_psn must be the sender's sq_psn."
              .formatted(tried, flow.receiver(), last.expected()));
    } else if (last != null && large) {
      error(
          FindingCause.MTU_MISMATCH,
          request.frame(),
          "%s, and its %d bytes never arrived, though %s answers shorter packets."
                  .formatted(tried, request.payload(), flow.receiver())
              + MTU_ADVICE);
    } else if (last != null && Psn.distance(last.expected(), request.psn()) <= 0) {
      error(
          FindingCause.LOSS,
          request.frame(),
          "%s, and %s still waits for it. Something drops this packet and not others: an MTU below its %d bytes?"
              .formatted(tried, flow.receiver(), request.payload()));
    } else {
      error(
          FindingCause.NO_ANSWER,
          request.frame(),
          tried + ", and got no answer. " + silence(large));
    }
  }

  /** The way back, if it has a later response. If the PSNs are far apart, it was never paired. */
  private @Nullable QpFlow responsesAfter(long frame) {
    Stream<QpFlow> candidates =
        flow.reverse == null ? flows.unpaired(flow.key.ends().reversed()) : Stream.of(flow.reverse);
    QpFlow back =
        candidates
            .filter(other -> other.lastResponse != null && other.lastResponse.frame() > frame)
            .findFirst()
            .orElse(null);
    if (back != null && flow.reverse == null) {
      back.findings.remove(FindingCause.LOSS);
      flows.pair(flow, back);
    }
    return back;
  }

  private String silence(boolean large) {
    if (flow.requests.wasAnswered()) {
      return "It had been answered before, so %s closed its queue pair, stopped, or was cut off%s."
          .formatted(
              flow.receiver(), large ? "; or the network does not carry so large a packet" : "");
    }
    return ("Check that QP %s of %s exists and is at least in RTR, that it has the sender's GID and"
            + " P_Key, and that no firewall or NAT%s is in the way.")
        .formatted(
            HumanFormat.queuePair(flow.key.queuePair()),
            flow.receiver(),
            large ? " or small MTU" : "");
  }

  private void error(FindingCause cause, long frame, String text) {
    flow.findings.put(cause, new TraceFinding(cause, Severity.ERROR, frame, 1, text));
  }
}
