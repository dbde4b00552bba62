package io.verbena.rc;

import io.verbena.congestion.PeerBudget;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.QpAttributeValues;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpPeer;
import io.verbena.queue.SendWqe;
import io.verbena.timer.Timers;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.SendRequest;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A requester's ACK timeout and RNR wait, and the program's counts of how often each may recur. */
final class RetryTimers {
  private static final int RNR_FOR_EVER = 7;

  /** Shorter ACK timeouts would fire on every pause of the JVM or the scheduler. */
  private static final int MIN_TIMEOUT_EXPONENT = 10;

  /** A timer this late means that the process was paused, and answers may be waiting unread. */
  private static final long PAUSE_NANOS = 2_000_000;

  // A patient queue pair that has these defaults goes on trying, ever more slowly, for about 40 s.
  private static final int USUAL_TIMEOUT_EXPONENT = 14;
  private static final int USUAL_RETRIES = 7;
  private static final int PATIENT_RETRIES = 47;
  private static final int MOST_DOUBLINGS = 4;

  private final QpContext qp;
  private final Supplier<PeerBudget> budget;
  private final Runnable onTimeout;
  private final Runnable onReady;
  private final Timers timers;
  private final Timers.Timer timer;
  private long timeoutNanos;
  private long dueNanos;
  private int retryCount;
  private int rnrRetry;
  private int retries;
  private int rnrRetries;
  private boolean rnrWait;
  private boolean patient;
  private long firstRetryNanos;

  RetryTimers(QpContext qp, Supplier<PeerBudget> budget, Runnable onTimeout, Runnable onReady) {
    this.budget = budget;
    this.qp = qp;
    this.onTimeout = onTimeout;
    this.onReady = onReady;
    timers = qp.engine().timers();
    timer = qp.createTimer(this::onTimer);
  }

  private void onTimer() {
    if (rnrWait) {
      rnrWait = false;
      onReady.run();
    } else if (timers.now() - dueNanos > PAUSE_NANOS) {
      dueNanos = Timers.NEVER; // Only once.
      timer.startIn(PAUSE_NANOS);
    } else {
      onTimeout.run();
    }
  }

  void reconfigure() {
    QpAttributeValues attributes = qp.attributes();
    int timeout = attributes.get(Attribute.TIMEOUT);
    timeoutNanos =
        timeout == 0 ? 0 : qp.port().ackTimeoutNanos(Math.max(timeout, MIN_TIMEOUT_EXPONENT));
    retryCount = attributes.get(Attribute.RETRY_COUNT);
    patient =
        qp.parts().patient() && timeout == USUAL_TIMEOUT_EXPONENT && retryCount == USUAL_RETRIES;
    rnrRetry = attributes.get(Attribute.RNR_RETRY);
  }

  boolean isTiming() {
    return timer.isRunning();
  }

  /** Whether a retry has been used since the last progress. */
  boolean isRetrying() {
    return retries > 0;
  }

  /** The program's timeout, unless the peer's answers now take longer than that. */
  long currentTimeoutNanos() {
    long backedOff = timeoutNanos << Math.clamp(retries - retryCount, 0, MOST_DOUBLINGS);
    return Math.max(backedOff, 2 * budget.get().path().smoothedRoundTripNanos());
  }

  boolean isWaitingForReceive() {
    return rnrWait;
  }

  void onProgress() {
    retries = 0;
    rnrRetries = 0;
    rnrWait = false;
  }

  /** Starts the ACK timeout afresh, or ends it. */
  void watch(boolean outstanding) {
    if (outstanding && timeoutNanos > 0) {
      long nanos = currentTimeoutNanos();
      dueNanos = timers.now() + nanos;
      timer.startIn(nanos);
    } else {
      timer.stop();
    }
  }

  /** Uses up a retry. If none is left, it fails the request and returns false. */
  boolean retry(SendWqe oldest) {
    firstRetryNanos = retries == 0 ? timers.now() : firstRetryNanos;
    // A host that says its port is closed has no device any more, so waiting would gain nothing.
    boolean waits = patient && !qp.peer().route().wasRefusedAfter(firstRetryNanos);
    if (retries++ < (waits ? PATIENT_RETRIES : retryCount)) {
      return true;
    }
    qp.failSend(CompletionStatus.RETRY_EXCEEDED, explainSilence(oldest));
    return false;
  }

  /** Uses up an RNR retry and starts to wait. If none is left, it fails the request. */
  void waitForReceive(SendWqe oldest, long nanos) {
    if (rnrRetry != RNR_FOR_EVER && rnrRetries++ == rnrRetry) {
      boolean needsReceive = oldest.usesReceive();
      qp.failSend(
          CompletionStatus.RNR_RETRY_EXCEEDED,
          "%s %s for a %s, and %s is %d. %s 7 to wait for ever."
              .formatted(
                  qp.peer(),
                  needsReceive
                      ? "had no receive posted"
                      : "was still waiting for its memory or storage",
                  oldest.kind,
                  Attribute.RNR_RETRY,
                  rnrRetry,
                  needsReceive ? "Post receives earlier, or use" : "Use"));
      return;
    }
    retries = 0; // The peer is alive, however long it stays busy.
    rnrWait = true;
    timer.startIn(nanos);
  }

  private String explainSilence(SendWqe oldest) {
    QpPeer peer = qp.peer();
    String known = peer.route().sendErrorNote();
    String advice = known.isEmpty() ? " " + likelyCause(peer) : known;
    if (oldest.kind == SendRequest.Kind.FLUSH) {
      advice += " A FLUSH needs RXE_FLUSH_ICRC on if the peer is Linux rxe, and off for hardware.";
    }
    String tries =
        retries > retryCount + 1
            ? "%d s".formatted(TimeUnit.NANOSECONDS.toSeconds(timers.now() - firstRetryNanos))
            : "%d tries of %d ms".formatted(retries, TimeUnit.NANOSECONDS.toMillis(timeoutNanos));
    return "%s did not acknowledge a %s in %s.%s".formatted(peer, oldest.kind, tries, advice);
  }

  private String likelyCause(QpPeer peer) {
    boolean hostAnswers = budget.get().hasAnsweredWithin(timers.now() - firstRetryNanos);
    if (!qp.heardFromPeer()) {
      AgreedExtensions agreement = qp.agreement();
      return hostAnswers || (agreement != null && agreement.roundTripNanos() > 0)
          ? "It has never answered, though its device has: check its QP number, PSN and state, and that the path carries packets of %d bytes."
              .formatted(peer.mtu())
          : "It has never answered: check its address, QP number, PSN and state, and that no firewall or NAT is between.";
    }
    return hostAnswers
        ? "It answered earlier, and its device still answers other queue pairs, so it has closed or failed, or the path drops packets of %d bytes."
            .formatted(peer.mtu())
        : "It answered earlier, so it has closed, failed or been paused, or the path is down or drops packets of %d bytes."
            .formatted(peer.mtu());
  }

  void stop() {
    watch(false);
    timer.release();
  }
}
