package io.verbena.trace.explain;

import static java.util.Objects.requireNonNullElse;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Operation;
import io.verbena.trace.HumanFormat;
import io.verbena.verbs.Mtu;
import org.jspecify.annotations.Nullable;

/** Explains what a NAK means, given the request that it refuses. */
final class NakExplainer {
  private final QpFlow responses;
  private final TracedResponse nak;
  private final RequestHistory history;

  /** The flow of the requests, or that of the NAK if the other is unknown. */
  private final QpFlow flow;

  private final String requester;
  private final String responder;

  /** A NAK, or a REPORT of a gap, that came on the flow {@code responses}. */
  NakExplainer(QpFlow responses, TracedResponse nak, RequestHistory history) {
    this.responses = responses;
    this.nak = nak;
    this.history = history;
    this.flow = requireNonNullElse(responses.reverse, responses);
    this.requester = responses.receiver();
    this.responder = responses.sender();
  }

  void addFinding() {
    if (nak.isRnrNak()) {
      flow.add(FindingCause.RNR, nak.frame(), this::notReady);
      return;
    }
    switch (nak.isNak() ? nak.syndrome() : AethSyndrome.NAK_PSN_SEQUENCE) {
      case AethSyndrome.NAK_PSN_SEQUENCE -> flow.addLoss(nak.frame(), this::outOfSequence);
      case AethSyndrome.NAK_REMOTE_ACCESS -> error(FindingCause.BAD_KEY, badKey());
      case AethSyndrome.NAK_INVALID_REQUEST -> invalid();
      default ->
          error(
              FindingCause.REMOTE_ERROR,
              " The fault is in the responder's own work, such as a receive with a wrong"
                  + " lkey or in memory that is gone. Its program has the completion or event.");
    }
  }

  /** Records the refusal, followed by sentences on its cause. */
  private void error(FindingCause cause, String why) {
    flow.add(cause, nak.frame(), () -> refusal() + why);
  }

  private @Nullable TracedRequest refused() {
    return responses.reverse == null ? null : history.at(responses.reverse, nak.expected());
  }

  private String what() {
    TracedRequest request = refused();
    return request == null ? "the request with PSN " + nak.psn() : request.toString();
  }

  private String refusal() {
    return "%s refused %s of %s (%s)."
        .formatted(responder, what(), requester, HumanFormat.nak(nak.syndrome()));
  }

  private String notReady() {
    return ("%s had no receive posted for %s of %s (%s). Post receives earlier, or more of them;"
            + " rnr_retry 7 makes the sender wait for ever.")
        .formatted(responder, what(), requester, HumanFormat.nak(nak.syndrome()));
  }

  private String outOfSequence() {
    TracedRequest request = refused();
    String where =
        request == null
            ? "The packet is not in the trace before that, so it was lost or overtaken before this point."
            : "The packet is frame %d, so it was lost or overtaken after this point."
                .formatted(request.frame());
    return "%s missed PSN %d of %s, and asked for it again. %s"
        .formatted(responder, nak.expected(), requester, where);
  }

  private String badKey() {
    TracedRequest start =
        responses.reverse == null ? null : history.startOf(responses.reverse, nak.psn());
    String asked =
        start == null || start.length() < 0
            ? ""
            : " It asked for %s at 0x%x with rkey 0x%x."
                .formatted(
                    HumanFormat.count(start.length(), "byte"), start.address(), start.rkey());
    return asked
        + " The rkey is wrong or no longer valid, the range is outside its region, or the region"
        + " lacks the right.";
  }

  /** The NAK has one code for many faults, so the request has to tell them apart. */
  private void invalid() {
    TracedRequest request = refused();
    if (request == null) {
      error(FindingCause.INVALID_REQUEST, "");
      return;
    }
    Operation operation = request.operation();
    String other =
        operation.kind() == Operation.Kind.SEND
            ? "the receive is shorter than the message"
            : "the responder's qp_access_flags forbid the operation";
    boolean mtuAgrees = flow.requests.mtuIsProven() || (flow.mtu > 0 && flow.mtu == responses.mtu);
    boolean full = !operation.endsMessage();
    if (responses.mtu > 0
        && !operation.allowsPayload(request.payload(), responses.mtu)
        && request.payload() > 0) {
      error(
          FindingCause.MTU_MISMATCH,
          " It carries %d bytes, and the responder's path MTU is %d. Give both queue pairs the same path_mtu."
              .formatted(request.payload(), responses.mtu));
    } else if (full && !mtuAgrees) {
      error(
          FindingCause.MTU_MISMATCH,
          (" It is the first packet of a whole path MTU%s, so the responder most likely has"
                  + " another. Give both queue pairs the same path_mtu. If they have it, %s.")
              .formatted(flow.mtu == 0 ? "" : ", " + flow.mtu + " bytes", other));
    } else if (operation.kind() == Operation.Kind.ATOMIC
        && request.address() % operation.atomicWidth() != 0) {
      error(
          FindingCause.INVALID_REQUEST,
          " Its address, 0x%x, is not a multiple of %d, as an atomic's must be."
              .formatted(request.address(), operation.atomicWidth()));
    } else {
      error(FindingCause.INVALID_REQUEST, " Most likely " + other + rest(request, mtuAgrees));
    }
  }

  private String rest(TracedRequest request, boolean mtuAgrees) {
    if (!request.operation().kind().carriesPayload()) {
      return ", or more are outstanding than its max_dest_rd_atomic.";
    }
    return mtuAgrees || responses.mtu > 0 || request.payload() <= Mtu.MTU_256.bytes()
        ? "."
        : ", or its path MTU is below the packet's %d bytes.".formatted(request.payload());
  }
}
