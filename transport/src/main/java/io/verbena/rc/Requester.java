package io.verbena.rc;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.engine.Limits;
import io.verbena.engine.Timers;
import io.verbena.link.Outbound;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.qp.Agreement;
import io.verbena.qp.Attributes;
import io.verbena.qp.LocalOperations;
import io.verbena.qp.Peer;
import io.verbena.qp.QpContext;
import io.verbena.qp.Segmenter;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends a queue pair's requests, and sends them again until they are acknowledged. The {@link
 * Completer} tells it what the peer answered.
 *
 * <p>PSNs are counted in longs that never wrap, and {@code acked <= next <= high} always holds.
 */
final class Requester {
  private static final int RNR_FOR_EVER = 7;

  /** Shorter ACK timeouts would fire on every pause of the JVM or the scheduler. */
  private static final int MIN_TIMEOUT_EXPONENT = 10;

  private final QpContext qp;
  private final Peer peer;
  private final Engine engine;
  private final SendQueue queue;
  private final Runnable wake;
  private final Segmenter segmenter;

  private final Credits credits = new Credits();
  private final Timers.Timer timer;
  private final Bth lastPacket = new Bth();
  private SendWindow window;
  private long timeoutNanos;
  private int retryCount;
  private int rnrRetry;
  private int maxReads;

  /** The oldest PSN that is not acknowledged. */
  private long acked;

  /** The PSN to send next. It belongs to the request that is {@code cursor} from the oldest. */
  private long next;

  /** One past the highest PSN ever sent. */
  private long high;

  /** One past the PSNs of the {@code admitted} oldest requests. */
  private long assigned;

  /** Nothing from this PSN on is sent until all before it is acknowledged. */
  private long probeEnd;

  private int cursor;
  private int admitted;
  private int readsOutstanding;
  private int retries;
  private int rnrRetries;
  private boolean wentBack;
  private boolean rnrWait;
  private boolean active;
  private boolean stopped;

  Requester(QpContext qp, Runnable wake) {
    this.qp = qp;
    this.peer = qp.peer();
    this.engine = qp.engine();
    this.queue = qp.queues().sends();
    this.wake = wake;
    segmenter = new Segmenter(qp);
    timer = engine.timers().create(this::onTimer);
    acked = qp.attributes().get(Attribute.SQ_PSN);
    next = acked;
    high = acked;
    assigned = acked;
    reconfigure();
  }

  void reconfigure() {
    Attributes attributes = qp.attributes();
    int timeout = attributes.get(Attribute.TIMEOUT);
    window =
        new SendWindow(
            attributes.get(Attribute.LOG_TX_PSN_WINDOW), qp.port().packetsPerBuffer(peer.mtu()));
    timeoutNanos =
        timeout == 0 ? 0 : Timers.nanosOfExponent(Math.max(timeout, MIN_TIMEOUT_EXPONENT));
    retryCount = attributes.get(Attribute.RETRY_COUNT);
    rnrRetry = attributes.get(Attribute.RNR_RETRY);
    maxReads = attributes.get(Attribute.MAX_RD_ATOMIC);
  }

  /** Whether a request has sent a packet and not yet completed. */
  boolean isSending() {
    return admitted > 0 && oldest().firstPsn < high;
  }

  /** Sends up to a quarter of the window, and asks for one ACK. Returns whether more can go. */
  boolean transmit(Outbound out) {
    int limit = window.limit(engine.activeRequesters());
    int turn = Math.max(1, limit / 4);
    int lastOffset = -1;
    long start = next;
    boolean more = false;
    for (SendWqe wqe = sendable(limit); wqe != null; wqe = sendable(limit)) {
      int left = turn - (int) (next - start);
      if (left <= 0 || !out.hasRoom()) {
        more = true;
        break;
      }
      if (wqe.isLocal()) {
        admitted--;
        LocalOperations.run(qp, wqe);
        continue;
      }
      if (wqe.needsResponse()) {
        lastOffset = request(out, wqe);
      } else if (send(out, wqe, Math.min(left, (int) (acked + limit - next)))) {
        lastOffset = segmenter.lastOffset();
      }
      if (next == wqe.endPsn) {
        cursor++;
      }
    }
    if (lastOffset >= 0) {
      lastPacket.wrap(out.buffer().bytes(), lastOffset).requestAck();
      high = Math.max(high, next);
      if (!stopped && !timer.isRunning()) {
        restartTimer();
      }
    }
    return more;
  }

  /** The request at the cursor, if nothing holds it back. */
  private @Nullable SendWqe sendable(int limit) {
    SendWqe wqe = rnrWait || stopped ? null : queue.peek(cursor);
    if (wqe == null || (acked < probeEnd && next >= probeEnd)) {
      return null;
    }
    if (qp.state() == QueuePairState.SQD && (cursor == admitted || wqe.firstPsn >= high)) {
      return null;
    }
    if (cursor == admitted) {
      admit(wqe, limit);
    }
    if (wqe.needsResponse() && next >= high && !mayAsk(wqe)) {
      return null;
    }
    if (wqe.status != CompletionStatus.SUCCESS) {
      if (cursor == 0) {
        qp.failSend(wqe.status, wqe.explanation);
      }
      return null;
    }
    if (wqe.isLocal()) {
      return cursor == 0 ? wqe : null;
    }
    if (next == wqe.firstPsn && !mayStart(wqe)) {
      return null;
    }
    if (wqe.needsResponse()) {
      boolean fits = next == acked || chunkEnd(wqe, next) - acked <= limit;
      return fits && readsOutstanding < maxReads ? wqe : null;
    }
    return next - acked < limit ? wqe : null;
  }

  private boolean mayStart(SendWqe wqe) {
    return !(wqe.fenced && readsOutstanding > 0) && !(cursor > 0 && credits.limits(wqe));
  }

  /** False while the peer's extensions are not known. It may mark the request as failed. */
  private boolean mayAsk(SendWqe wqe) {
    Agreement agreement = wqe.isMasked() ? qp.agreement() : null;
    String objection = agreement == null ? null : agreement.objectionTo(wqe, peer);
    if (maxReads == 0) {
      objection =
          "a %s needs %s of 1 or more, and it is 0.".formatted(wqe.kind, Attribute.MAX_RD_ATOMIC);
    }
    if (objection != null) {
      wqe.fail(CompletionStatus.LOCAL_QP_OPERATION_ERROR, objection);
    }
    return objection != null || agreement != null || !wqe.isMasked();
  }

  private void admit(SendWqe wqe, int limit) {
    Segmenter.check(qp, wqe);
    credits.admit(wqe);
    wqe.readChunk = Math.max(1, limit / 4);
    wqe.firstPsn = assigned;
    assigned +=
        wqe.isLocal() ? 0 : Psn.packets(Math.min(wqe.length(), Limits.MESSAGE_BYTES), peer.mtu());
    wqe.endPsn = assigned;
    admitted++;
  }

  private boolean send(Outbound out, SendWqe wqe, int most) {
    long end = wqe.endPsn;
    if (next == wqe.firstPsn && credits.limits(wqe)) {
      probeEnd = wqe.isSend() ? next + 1 : end;
      end = probeEnd;
    }
    int written = segmenter.write(out, wqe, next, (int) Math.min(most, end - next));
    if (next < high) {
      engine.counters().add(Counter.RETRANSMITTED_PACKETS, Math.min(written, high - next));
    }
    next += written;
    return written > 0;
  }

  /** Writes a request that needs a response, and returns where it starts. */
  private int request(Outbound out, SendWqe wqe) {
    long end = chunkEnd(wqe, next);
    Packet packet = RequestWriter.write(out, peer, wqe, next, end);
    if (next < high) {
      engine.counters().increment(Counter.RETRANSMITTED_PACKETS);
    }
    next = end;
    readsOutstanding++;
    return packet.offset();
  }

  /**
   * Nothing paces READ responses, so a long READ is asked for in chunks that fit the window. Their
   * bounds never move: a responder knows a duplicate only within the request that it first saw.
   */
  static long chunkEnd(SendWqe wqe, long psn) {
    long chunks = (psn - wqe.firstPsn) / wqe.readChunk + 1;
    return Math.min(wqe.endPsn, wqe.firstPsn + chunks * wqe.readChunk);
  }

  long acked() {
    return acked;
  }

  long high() {
    return high;
  }

  /** The oldest request. There is one while {@code acked < high}. */
  SendWqe oldest() {
    return requireNonNull(queue.peek(0));
  }

  /** The peer has dealt with the oldest request's PSNs before {@code psn}. */
  void advance(SendWqe oldest, long psn) {
    if (oldest.needsResponse() && psn <= next && psn == chunkEnd(oldest, acked)) {
      readsOutstanding--;
    }
    window.onProgress(psn - acked);
    acked = psn;
    next = Math.max(next, psn);
    if (psn == oldest.endPsn) {
      cursor = Math.max(0, cursor - 1);
      admitted--;
      credits.completed(oldest);
      qp.queues().completeSend(oldest);
      qp.checkDrained();
    }
    retries = 0;
    rnrRetries = 0;
    wentBack = false;
    rnrWait = false;
    restartTimer();
    wake.run();
  }

  void onCredits(int count) {
    credits.advertised(count, admitted > 0 && oldest().isSend() && acked > oldest().firstPsn);
    wake.run();
  }

  /** The peer's answers show a loss. One loss shows in many, so only the first counts. */
  void onGap() {
    if (!wentBack) {
      retry();
    }
  }

  void onRnrNak(long delayNanos) {
    if (rnrWait) {
      return;
    }
    if (rnrRetry != RNR_FOR_EVER && rnrRetries++ == rnrRetry) {
      qp.failSend(
          CompletionStatus.RNR_RETRY_EXCEEDED,
          "%s had no receive posted for a %s, and %s is %d. Post receives earlier, or use 7 to wait for ever."
              .formatted(peer, oldest().kind, Attribute.RNR_RETRY, rnrRetry));
      return;
    }
    retries = 0; // The peer is alive, however long it stays busy.
    rnrWait = true;
    goBack();
    timer.startIn(delayNanos);
  }

  private void onTimer() {
    if (rnrWait) {
      rnrWait = false;
      restartTimer();
      wake.run();
    } else {
      engine.counters().increment(Counter.ACK_TIMEOUTS);
      retry();
      wentBack = false; // Nothing is in flight after a timeout, so any gap from here on is new.
    }
  }

  private void retry() {
    if (retries++ == retryCount) {
      qp.failSend(CompletionStatus.RETRY_EXCEEDED, explainSilence());
      return;
    }
    window.onLoss();
    goBack();
    restartTimer();
    wake.run();
  }

  private void goBack() {
    next = acked;
    cursor = 0;
    readsOutstanding = 0;
    wentBack = true;
  }

  private String explainSilence() {
    String advice =
        qp.heardFromPeer()
            ? "It answered earlier, so it has closed or failed, or the path drops packets of %d bytes."
                .formatted(peer.mtu())
            : "It has never answered: check its address, QP number, PSN and state, and that no firewall or NAT is between.";
    if (oldest().kind == SendRequest.Kind.FLUSH) {
      advice += " A FLUSH needs RXE_FLUSH_ICRC on if the peer is Linux rxe, and off for hardware.";
    }
    return "%s did not acknowledge a %s in %d tries of %d ms. %s%s"
        .formatted(
            peer,
            oldest().kind,
            retries,
            TimeUnit.NANOSECONDS.toMillis(timeoutNanos),
            advice,
            peer.route().sendErrorNote());
  }

  private void restartTimer() {
    setActive(acked < high);
    if (active && timeoutNanos > 0) {
      timer.startIn(timeoutNanos);
    } else {
      timer.stop();
    }
  }

  private void setActive(boolean now) {
    if (active != now) {
      active = now;
      engine.addActiveRequesters(now ? 1 : -1);
    }
  }

  void stop() {
    stopped = true;
    setActive(false);
    timer.release();
  }
}
