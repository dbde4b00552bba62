package io.verbena.rc;

import io.verbena.qp.QpAttributeValues;
import io.verbena.qp.QpContext;
import io.verbena.qp.QpPeer;
import io.verbena.queue.SendWqe;
import io.verbena.timer.Timers;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.SendRequest;
import java.util.concurrent.TimeUnit;

/** A requester's ACK timeout and RNR wait, and the program's counts of how often each may recur. */
final class RetryTimers {
  private static final int RNR_FOR_EVER = 7;

  /** Shorter ACK timeouts would fire on every pause of the JVM or the scheduler. */
  private static final int MIN_TIMEOUT_EXPONENT = 10;

  /** A timer this late means that the process was paused, and answers may be waiting unread. */
  private static final long PAUSE_NANOS = 2_000_000;

  private final QpContext qp;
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
  private boolean active;

  RetryTimers(QpContext qp, Runnable onTimeout, Runnable onReady) {
    this.qp = qp;
    this.onTimeout = onTimeout;
    this.onReady = onReady;
    timers = qp.engine().timers();
    timer = timers.create(this::onTimer);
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
    rnrRetry = attributes.get(Attribute.RNR_RETRY);
  }

  boolean isTiming() {
    return timer.isRunning();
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
    if (active != outstanding) {
      active = outstanding;
      qp.engine().addActiveRequesters(outstanding ? 1 : -1);
    }
    if (outstanding && timeoutNanos > 0) {
      dueNanos = timers.now() + timeoutNanos;
      timer.startIn(timeoutNanos);
    } else {
      timer.stop();
    }
  }

  /** Uses up a retry. If none is left, it fails the request and returns false. */
  boolean retry(SendWqe oldest) {
    if (retries++ < retryCount) {
      return true;
    }
    qp.failSend(CompletionStatus.RETRY_EXCEEDED, explainSilence(oldest));
    return false;
  }

  /** Uses up an RNR retry and starts to wait. If none is left, it fails the request. */
  void waitForReceive(SendWqe oldest, long nanos) {
    if (rnrRetry != RNR_FOR_EVER && rnrRetries++ == rnrRetry) {
      qp.failSend(
          CompletionStatus.RNR_RETRY_EXCEEDED,
          "%s had no receive posted for a %s, and %s is %d. Post receives earlier, or use 7 to wait for ever."
              .formatted(qp.peer(), oldest.kind, Attribute.RNR_RETRY, rnrRetry));
      return;
    }
    retries = 0; // The peer is alive, however long it stays busy.
    rnrWait = true;
    timer.startIn(nanos);
  }

  private String explainSilence(SendWqe oldest) {
    QpPeer peer = qp.peer();
    String advice =
        qp.heardFromPeer()
            ? "It answered earlier, so it has closed or failed, or the path drops packets of %d bytes."
                .formatted(peer.mtu())
            : "It has never answered: check its address, QP number, PSN and state, and that no firewall or NAT is between.";
    if (oldest.kind == SendRequest.Kind.FLUSH) {
      advice += " A FLUSH needs RXE_FLUSH_ICRC on if the peer is Linux rxe, and off for hardware.";
    }
    return "%s did not acknowledge a %s in %d tries of %d ms. %s%s"
        .formatted(
            peer,
            oldest.kind,
            retries,
            TimeUnit.NANOSECONDS.toMillis(timeoutNanos),
            advice,
            peer.route().sendErrorNote());
  }

  void stop() {
    watch(false);
    timer.release();
  }
}
