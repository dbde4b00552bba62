package io.verbena.trace.explain;

import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.trace.HumanFormat;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Follows the PSNs of a flow's requests, and the responses to them. A gap alone proves nothing on a
 * reliable connection, since captures drop packets too: loss is what the two ends act on.
 */
final class PsnTracker {
  /** A PSN this far from the last is of a new connection between the same queue pair numbers. */
  private static final int RESTART = 1 << 18;

  /** No ACK timeout in use is shorter, so a quicker repeat is not the sender's doing. */
  private static final Duration ECHO = Duration.ofNanos(500_000);

  private static final int LEAST_MTU = 256;

  /** Why the sender may be expected to go back. */
  private enum RetryCause {
    NONE,
    SEQUENCE_NAK,
    RNR_NAK,
    /** A READ response that was ahead of a missing one. */
    GAP
  }

  /** A request that is sent again and again, and so far in vain. */
  record Stall(
      TracedRequest first, TracedRequest latest, int tries, int timeouts, long firstRetryFrame) {}

  private final QpFlow flow;

  private @Nullable TracedRequest highest;
  private int reach;
  private int previousPsn;
  private boolean resending;
  private @Nullable TracedRequest firstFullPacket;
  private boolean fullPacketAccepted;
  private RetryCause retryCause = RetryCause.NONE;
  private @Nullable TracedResponse lastResponse;

  @Nullable Stall stall;

  /** The latest RNR NAK, until its request is accepted. */
  @Nullable TracedResponse notReady;

  long resent;

  PsnTracker(QpFlow flow) {
    this.flow = flow;
  }

  /** Whether the responder has accepted a packet that proves the two path MTUs to be the same. */
  boolean mtuIsProven() {
    return fullPacketAccepted;
  }

  boolean wasAnswered() {
    return lastResponse != null;
  }

  /**
   * Whether a response answers a request that was seen, or says that the first is still awaited.
   */
  boolean covers(TracedResponse response) {
    if (highest == null) {
      return false;
    }
    return Psn.distance(response.expected(), highest.psn()) >= -reach
        && Psn.distance(response.psn(), highest.psn())
            < highest.span(flow.mtu == 0 ? LEAST_MTU : flow.mtu);
  }

  /** How far a request is ahead of the next new one; negative if it was sent before. */
  private int ahead(int psn) {
    if (highest == null) {
      return 0;
    }
    int span = highest.span(flow.mtu == 0 ? Packet.MAX_PAYLOAD : flow.mtu);
    return Psn.distance(psn, Psn.add(highest.psn(), span));
  }

  /** Takes a UC request, which nobody acknowledges or repeats. */
  EventAnnotation onUnreliable(TracedRequest request, boolean gapsCount) {
    int missing = ahead(request.psn());
    if (missing < 0 && missing > -RESTART && flow.hasCopies()) {
      return EventAnnotation.ORDINARY;
    }
    highest = request;
    if (missing <= 0 || missing > RESTART || !gapsCount) {
      return EventAnnotation.ORDINARY;
    }
    flow.add(
        FindingCause.LOSS,
        request.frame(),
        () ->
            ("The trace lacks %s before PSN %d from %s. Unless the capture dropped them, their"
                    + " message is lost: UC sends nothing again.")
                .formatted(HumanFormat.count(missing, "packet"), request.psn(), flow.sender()));
    return EventAnnotation.TROUBLE;
  }

  EventAnnotation onRequest(TracedRequest request, RequestHistory history) {
    int step = highest == null ? 0 : Psn.distance(request.psn(), highest.psn());
    int ahead = ahead(request.psn());
    boolean restart = step < -RESTART;
    if (ahead >= 0 || restart) {
      reach = restart ? 0 : Math.min(reach + step, RESTART);
      highest = request;
      resending = false;
      history.add(request);
      if (firstFullPacket == null && !request.operation().endsMessage()) {
        firstFullPacket = request;
      }
      return EventAnnotation.ORDINARY;
    }
    reach = Math.max(reach, -step);
    if (!resending || Psn.distance(request.psn(), previousPsn) <= 0) {
      TracedRequest original = history.at(flow, request.psn());
      if (isEcho(request, original)) {
        flow.addCopy(request.frame());
        return EventAnnotation.ORDINARY;
      }
      if (original == null && isSeenLate(request, history)) {
        return EventAnnotation.ORDINARY;
      }
      onGoingBack(request, original);
    }
    resending = true;
    previousPsn = request.psn();
    resent++;
    return EventAnnotation.RESENT;
  }

  /** Whether a request is one that the first point of capture missed, and a later one saw. */
  private boolean isSeenLate(TracedRequest request, RequestHistory history) {
    if (!flow.hasCopies()
        || retryCause == RetryCause.SEQUENCE_NAK
        || retryCause == RetryCause.RNR_NAK) {
      return false;
    }
    // A READ that is asked for again from its middle has a PSN that no request had.
    TracedRequest start = history.startOf(flow, request.psn());
    return start == null
        || request.operation().kind() != Operation.Kind.READ
        || Psn.distance(request.psn(), start.psn())
            >= start.span(flow.mtu == 0 ? LEAST_MTU : flow.mtu);
  }

  private boolean isEcho(TracedRequest request, @Nullable TracedRequest original) {
    return original != null
        && retryCause == RetryCause.NONE
        && (lastResponse == null || lastResponse.frame() < original.frame())
        && Duration.between(original.time(), request.time()).compareTo(ECHO) < 0;
  }

  private void onGoingBack(TracedRequest request, @Nullable TracedRequest original) {
    RetryCause why = retryCause;
    retryCause = RetryCause.NONE;
    if (why == RetryCause.RNR_NAK) {
      return;
    }
    if (why == RetryCause.GAP) {
      flow.addLoss(
          request.frame(),
          () ->
              "%s missed a READ response, and asked again from PSN %d."
                  .formatted(flow.sender(), request.psn()));
    }
    int timeouts = why == RetryCause.NONE ? 1 : 0;
    if (stall != null && stall.first.psn() == request.psn()) {
      stall =
          new Stall(
              stall.first,
              request,
              stall.tries + 1,
              stall.timeouts + timeouts,
              stall.firstRetryFrame);
    } else {
      endStall();
      TracedRequest first = original == null ? request : original;
      stall = new Stall(first, request, 2, timeouts, request.frame());
    }
  }

  /** Records the timeouts of a stall that did not last as loss. */
  void endStall() {
    Stall ended = stall;
    stall = null;
    for (int count = 0; ended != null && count < ended.timeouts; count++) {
      flow.addLoss(ended.firstRetryFrame, () -> timedOut(ended));
    }
  }

  private String timedOut(Stall ended) {
    String wait = HumanFormat.time(Duration.between(ended.first.time(), ended.latest.time()));
    return "%s sent PSN %d again with no NAK to prompt it%s: the packet or its response was lost, or one end stalled for longer than the ACK timeout."
        .formatted(
            flow.sender(),
            ended.first.psn(),
            ended.first.equals(ended.latest) ? "" : ", after " + wait);
  }

  /** Takes a response that this flow {@link #covers}. */
  void onResponse(TracedResponse response) {
    int expected = response.expected();
    if (stall != null && (Psn.distance(expected, stall.first.psn()) > 0 || response.isRnrNak())) {
      endStall();
    }
    fullPacketAccepted |=
        firstFullPacket != null && Psn.distance(expected, firstFullPacket.psn()) > 0;
    if (notReady != null && Psn.distance(expected, notReady.psn()) > 0) {
      notReady = null;
    }
    if (response.isRnrNak()) {
      retryCause = RetryCause.RNR_NAK;
      notReady = response;
    } else if (response.isNak() || response.holds()) {
      expectRetry();
    } else if (showsGap(response)) {
      retryCause = retryCause == RetryCause.NONE ? RetryCause.GAP : retryCause;
    }
    lastResponse = response;
  }

  void expectRetry() {
    retryCause = retryCause == RetryCause.RNR_NAK ? retryCause : RetryCause.SEQUENCE_NAK;
  }

  private boolean showsGap(TracedResponse response) {
    boolean continues = !response.operation().startsMessage();
    return continues && (lastResponse == null || lastResponse.expected() != response.psn());
  }
}
