package io.verbena.rc;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Dma;
import io.verbena.link.HostQueues;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.packet.header.Psn;
import io.verbena.qp.AgreedExtensions;
import io.verbena.qp.MessageSegmenter;
import io.verbena.qp.QpContext;
import io.verbena.qp.WindowOperations;
import io.verbena.queue.SendQueue;
import io.verbena.queue.SendWqe;
import io.verbena.resource.DeviceLimits;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairState;
import org.jspecify.annotations.Nullable;

/**
 * Sends a queue pair's requests, and sends them again until they are acknowledged. The {@link
 * Completer} tells it what the peer answered.
 *
 * <p>PSNs are counted in longs that never wrap, and {@code acked <= next <= high} always holds.
 */
final class Requester {
  final LossDetector lossDetector;

  private final QpContext qp;
  private final SendQueue queue;
  private final Runnable wake;
  private final ReceiveCredits credits = new ReceiveCredits();
  private final InFlightPackets inFlight;
  private final RequestBurstWriter burst;
  private final RetryTimers retries;
  private final ReadChunks chunks = new ReadChunks();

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
  private long limitedEnd;

  private int cursor;
  private int admitted;
  private int readsOutstanding;
  private boolean wentBack;
  private boolean stopped;

  /** Whether the next request, or the oldest one's response, waits for its pages. */
  private boolean paging;

  /** Whether this end holds back packets that are ready. */
  private boolean heldBack;

  /**
   * Until this PSN is acknowledged each request has its own commit, which shows whose memory fails.
   */
  private long unbatchedEnd;

  Requester(QpContext qp, CongestionController congestion, Runnable wake) {
    this.qp = qp;
    this.queue = qp.queues().sends();
    this.wake = wake;
    acked = qp.attributes().get(Attribute.SQ_PSN);
    next = acked;
    high = acked;
    assigned = acked;
    lossDetector = new LossDetector(qp, congestion, acked, wake);
    inFlight = lossDetector.inFlight;
    burst = new RequestBurstWriter(qp, lossDetector);
    retries = new RetryTimers(qp, lossDetector::budget, this::onTimeout, this::resume);
    reconfigure();
  }

  void reconfigure() {
    lossDetector.reconfigure();
    retries.reconfigure();
    maxReads = qp.attributes().get(Attribute.MAX_RD_ATOMIC);
  }

  /** Whether a request has sent a packet and not yet completed. */
  boolean isSending() {
    return admitted > 0 && oldest().firstPsn < high;
  }

  /** Sends up to a quarter of the window, and asks for one ACK. Returns whether more can go. */
  boolean transmit(OutboundBatch out) {
    lossDetector.followFaults();
    int limit = lossDetector.limit();
    long rate = lossDetector.bytesPerSecond();
    HostQueues host = qp.engine().hostQueues();
    Route route = qp.peer().route();
    int paced = lossDetector.pacer.allowance(rate);
    int hostRoom = host.room(route, qp.peer().mtu());
    int budget = lossDetector.share().available(isNextSmall());
    int turn = Math.min(Math.min(Math.max(1, limit / 4), paced), Math.min(hostRoom, budget));
    boolean wasIdle = inFlight.count() == 0;
    burst.start(out);
    boolean more = retransmit(out, limit, turn);
    burst.requestAck(out);
    more = more || (inFlight.nextLost() == null && sendBatch(out, limit, turn, budget));
    burst.requestAck(out);
    if (stopped) {
      return false;
    }
    if (burst.packets() > 0) {
      lossDetector.onBurst(burst.bytes(out), rate, more);
      host.add(route, burst.written(out));
      if (wasIdle || !retries.isTiming()) {
        retries.watch(true);
      }
    }
    lossDetector.share().endTurn(inFlight.count());
    heldBack = more || paging;
    if (more && turn == 0) {
      more = false;
      if (paced == 0) {
        lossDetector.pacer.wakeWhenDue();
      } else if (hostRoom == 0) {
        host.await(route, wake);
      } else {
        lossDetector.share().await(retries.isRetrying());
      }
    }
    if (heldBack && inFlight.count() == 0) {
      lossDetector.watch(false); // No packet is on its way for a PROBE to ask about.
    }
    return lossDetector.probe(out) || more;
  }

  private boolean isNextSmall() {
    SendWqe wqe = retries.isRetrying() ? null : queue.peek(cursor);
    return wqe != null && wqe.length() <= qp.peer().mtu();
  }

  /** Sends again what is known to be lost. Returns whether more can go. */
  private boolean retransmit(OutboundBatch out, int limit, int turn) {
    for (InFlightPackets.Run lost = inFlight.nextLost();
        lost != null && inFlight.count() < limit && !paging;
        lost = inFlight.nextLost()) {
      int left = Math.min(turn - burst.packets(), limit - inFlight.count());
      if (left <= 0 || !out.hasRoom()) {
        return true;
      }
      SendWqe wqe = requestAt(lost.start);
      if (lost.needsResponse) {
        burst.ask(out, wqe, lost.start, lost.end, high);
        lost.start = lost.end;
      } else {
        long most = Math.min(left, Math.min(lost.end, wqe.endPsn) - lost.start);
        int written = burst.send(out, wqe, lost.start, most, high);
        lost.start += written;
        if (written == 0 && !awaitPages(wqe)) {
          goBack(); // Its memory has gone. It fails in its turn, after those before it.
        }
      }
    }
    return false;
  }

  private SendWqe requestAt(long psn) {
    int low = 0;
    for (int top = admitted - 1; low < top; ) {
      int middle = (low + top) >>> 1;
      if (requireNonNull(queue.peek(middle)).endPsn > psn) {
        top = middle;
      } else {
        low = middle + 1;
      }
    }
    return requireNonNull(queue.peek(low));
  }

  /** As {@link #sendNew}, with one commit for all the requests. */
  private boolean sendBatch(OutboundBatch out, int limit, int turn, int budget) {
    if (acked < unbatchedEnd) {
      return sendNew(out, limit, turn, budget);
    }
    Dma dma = qp.engine().dma();
    int mark = out.position();
    boolean more;
    boolean committed;
    dma.beginBatch();
    try {
      more = sendNew(out, limit, turn, budget);
    } finally {
      committed = dma.endBatch();
    }
    if (committed || stopped) {
      return more;
    }
    out.rewind(mark);
    burst.start(out);
    unbatchedEnd = assigned;
    goBack();
    return true;
  }

  /** Sends from the cursor on. Returns whether more can go. */
  private boolean sendNew(OutboundBatch out, int limit, int turn, int budget) {
    for (SendWqe wqe = sendable(limit); wqe != null; wqe = sendable(limit)) {
      int left = turn - burst.packets();
      if (left <= 0 || !out.hasRoom()) {
        return true;
      }
      if (wqe.isLocal()) {
        admitted--;
        WindowOperations.run(qp, wqe);
        continue;
      }
      if (wqe.needsResponse()) {
        long end = nextChunkEnd(wqe);
        if (end - next > budget - burst.packets() && burst.packets() > 0) {
          return true;
        }
        if (next >= high) {
          end = Math.min(end, next + budget);
          chunks.add(end);
        }
        burst.ask(out, wqe, next, end, high);
        next = end;
        readsOutstanding++;
      } else {
        long end = wqe.endPsn;
        if (next == wqe.firstPsn && credits.limits(wqe)) {
          limitedEnd = wqe.isSend() ? next + 1 : end;
          end = limitedEnd;
        }
        int written =
            burst.send(out, wqe, next, Math.min(Math.min(left, room(limit)), end - next), high);
        next += written;
        if (written == 0 && qp.engine().dma().hasBatchFailed()) {
          return true;
        }
        if (written == 0) {
          awaitPages(wqe);
        }
      }
      high = Math.max(high, next);
      if (next == wqe.endPsn) {
        cursor++;
      }
    }
    return false;
  }

  /** After an access to a request's memory has failed: waits, if it was only not resident. */
  boolean awaitPages(SendWqe wqe) {
    if (wqe.status == CompletionStatus.SUCCESS && !paging) {
      paging = true;
      qp.engine().dma().whenPresent(this::onPresent);
    }
    return wqe.status == CompletionStatus.SUCCESS;
  }

  private void onPresent() {
    paging = false;
    wake.run();
  }

  /**
   * A response has come that has no place yet. The peer is alive, so its earlier silence is
   * forgiven.
   */
  void onResponseWithoutPages() {
    retries.onProgress();
    goBack();
  }

  boolean isPaging() {
    return paging;
  }

  /** How many more PSNs the windows allow. */
  private long room(int limit) {
    return Math.min(limit - inFlight.count(), acked + lossDetector.span() - next);
  }

  /** The request at the cursor, if nothing holds it back. */
  private @Nullable SendWqe sendable(int limit) {
    SendWqe wqe = retries.isWaitingForReceive() || stopped || paging ? null : queue.peek(cursor);
    if (wqe == null || (acked < limitedEnd && next >= limitedEnd)) {
      return null;
    }
    if (qp.state() == QueuePairState.SQD && (cursor == admitted || wqe.firstPsn >= high)) {
      return null;
    }
    if (cursor == admitted) {
      admit(wqe);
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
      boolean fits = next == acked || nextChunkEnd(wqe) - next <= room(limit);
      return fits && readsOutstanding < maxReads ? wqe : null;
    }
    return room(limit) > 0 ? wqe : null;
  }

  private boolean mayStart(SendWqe wqe) {
    return !(wqe.fenced && readsOutstanding > 0) && !(cursor > 0 && credits.limits(wqe));
  }

  /** False while the peer's extensions are not known. It may mark the request as failed. */
  private boolean mayAsk(SendWqe wqe) {
    AgreedExtensions agreement = wqe.isMasked() ? qp.agreement() : null;
    String objection = agreement == null ? null : agreement.objectionTo(wqe, qp.peer());
    if (maxReads == 0) {
      objection =
          "a %s needs %s of 1 or more, and it is 0.".formatted(wqe.kind, Attribute.MAX_RD_ATOMIC);
    }
    if (objection != null) {
      wqe.fail(CompletionStatus.LOCAL_QP_OPERATION_ERROR, objection);
    }
    return objection != null || agreement != null || !wqe.isMasked();
  }

  private void admit(SendWqe wqe) {
    MessageSegmenter.check(qp, wqe);
    credits.admit(wqe);
    long length = Math.min(wqe.length(), DeviceLimits.MESSAGE_BYTES);
    int packets = wqe.isLocal() ? 0 : Psn.packets(length, qp.peer().mtu());
    wqe.firstPsn = assigned;
    assigned += packets;
    wqe.endPsn = assigned;
    admitted++;
  }

  /** The end of the request that asks for the responses from the cursor on. */
  private long nextChunkEnd(SendWqe wqe) {
    return next < high ? chunks.endOf(next) : Math.min(wqe.endPsn, next + lossDetector.readChunk());
  }

  /** The end of the request that asked for a response. */
  long chunkEnd(long psn) {
    return chunks.endOf(psn);
  }

  long acked() {
    return acked;
  }

  long retransmitted() {
    return burst.retransmitted();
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
    if (oldest.needsResponse() && chunks.removeIfEnd(psn) && psn <= next) {
      readsOutstanding--;
    }
    acked = psn;
    next = Math.max(next, psn);
    if (psn == oldest.endPsn) {
      cursor = Math.max(0, cursor - 1);
      admitted--;
      credits.completed(oldest);
      qp.queues().completeSend(oldest);
      qp.checkDrained();
    }
    retries.onProgress();
    wentBack = false;
  }

  /** Ends a run of responses. The ACK timeout starts afresh if it brought any news of arrival. */
  void review() {
    boolean news = lossDetector.review(acked);
    if (!retries.isWaitingForReceive()) {
      if (news) {
        retries.watch(acked < high);
      }
      lossDetector.watch(acked < high);
    }
    wake.run();
  }

  void onCredits(int count) {
    credits.advertised(count, admitted > 0 && oldest().isSend() && acked > oldest().firstPsn);
  }

  /**
   * The peer's answers show a loss. One loss shows in many, so only the first counts. A Verbena
   * NAKs only until it learns of selective repeat, from our next PROBE at the latest, and that
   * costs no retry.
   */
  void onGap() {
    if (!wentBack && (lossDetector.isSelective() || retries.retry(oldest()))) {
      sendAllAgain(false);
    }
  }

  void onRnrNak(long delayNanos) {
    if (!retries.isWaitingForReceive()) {
      goBack();
      lossDetector.watch(false);
      retries.waitForReceive(oldest(), delayNanos);
    }
  }

  /** Time that a packet spends in this host, or behind this device's others, is no timeout. */
  private void onTimeout() {
    if ((heldBack && inFlight.count() == 0)
        || lossDetector
            .budget()
            .mayBeQueued(inFlight.oldestNumber(), retries.currentTimeoutNanos())) {
      retries.watch(acked < high);
      return;
    }
    Route route = qp.peer().route();
    qp.engine().counters().increment(Counter.ACK_TIMEOUTS);
    qp.engine().hostQueues().diagnose(route);
    if (retries.isRetrying() && !lossDetector.isSelective()) {
      route.changeSourcePort(); // With selective repeat the PROBEs do this, and more often.
    }
    if (retries.retry(oldest())) {
      sendAllAgain(true);
    }
    wentBack = false; // Nothing is in flight after a timeout, so any gap from here on is new.
  }

  private void sendAllAgain(boolean timedOut) {
    lossDetector.onGoingBack(timedOut);
    goBack();
    resume();
  }

  private void resume() {
    retries.watch(acked < high);
    wake.run();
  }

  void goBack() {
    next = acked;
    cursor = 0;
    readsOutstanding = 0;
    wentBack = true;
    lossDetector.forgetInFlight();
  }

  boolean isStopped() {
    return stopped;
  }

  void stop() {
    stopped = true;
    retries.stop();
    lossDetector.stop();
  }
}
