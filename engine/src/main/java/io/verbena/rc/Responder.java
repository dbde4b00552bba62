package io.verbena.rc;

import io.verbena.engine.Dma;
import io.verbena.engine.EngineCounters;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.qp.MessageAssembler;
import io.verbena.qp.QpContext;
import io.verbena.qp.RejectedRequest;
import io.verbena.qp.ResponderFault;
import io.verbena.timer.Timers;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Counter;
import org.jspecify.annotations.Nullable;

/** Serves the peer's requests: each exactly once, in PSN order, and checked before any effect. */
final class Responder {
  /**
   * How long a patient queue pair holds a SEND for its receive, in place of an RNR NAK. Blocking
   * programs post each receive only when they are done with the last message, so they lose that
   * race all the time. It is well under the least ACK timeout.
   */
  private static final long RECEIVE_WAIT_NANOS = 2_000_000;

  /** A request that is not ready gets RNR NAKs once its requester has sent it again so often. */
  private static final int SILENT_RETRIES = 5;

  /** Repeats that come closer together than this left before the answer to the first was due. */
  private static final long REPEAT_NANOS = 4_000_000;

  private final QpContext qp;
  private final Dma dma;
  private final EngineCounters counters;
  private final Runnable wake;
  private final RequestExecutor executor;
  private final ResponderResources responses;
  private final AckSender ackSender;
  private final ReorderBuffer held;
  private final SackReporter reporter;
  private final Timers.Timer receiveWait;

  private boolean selective;

  /**
   * Whether the first PSN has come. Until then, a request that is ahead may be from a peer that has
   * not been reset yet. If it were held, it would be executed in place of the new one at its PSN.
   */
  private boolean sawFirstPsn;

  /** Counted without wrapping. */
  private long expectedPsn;

  private int msn;
  private boolean gapReported;
  private long highestDropped = -1;
  private boolean uncommitted;

  /** Whether the expected request waits for its memory, and how often it has come again since. */
  private boolean stalled;

  private int stalledRetries;

  /**
   * The PSN of a repeated request that is owed an RNR NAK since a READ is being paged in, or -1.
   */
  private int pagingPsn = -1;

  // The times that the peer has shown, with no new request between, that it hears nothing.
  private int repeats;
  private long lastRepeatNanos;

  /** A request that ends the connection, once the responses to earlier ones are out. */
  private @Nullable RejectedRequest fatal;

  Responder(QpContext qp, CongestionController congestion, Runnable wake) {
    this.qp = qp;
    this.dma = qp.engine().dma();
    this.counters = qp.engine().counters();
    this.wake = wake;
    responses = new ResponderResources(qp, congestion, wake);
    executor = new RequestExecutor(qp, responses, qp.guarded(this::onReady));
    held = new ReorderBuffer(qp.engine().reorderBuffers());
    reporter = new SackReporter(qp, held);
    ackSender = new AckSender(qp, reporter, wake);
    receiveWait = qp.createTimer(this::sendRnrNak);
    expectedPsn = qp.attributes().get(Attribute.RQ_PSN);
  }

  void enableSelectiveRepeat() {
    selective = true;
    reporter.nameHeldPackets();
  }

  void receive(InboundPacket inbound) {
    Packet packet = inbound.packet();
    if (packet.operation() == Operation.PROBE) {
      onProbe(packet.bth().psn());
      return;
    }
    if (inbound.telemetry().isStamped() && packet.operation().kind().carriesPayload()) {
      reporter.onStamp(inbound.telemetry());
    }
    long before = expectedPsn;
    int ahead = Psn.distance(packet.bth().psn(), (int) expectedPsn);
    if (ahead < 0) {
      onDuplicate(packet);
    } else if (fatal != null) {
      counters.increment(Counter.DROPPED_WRONG_STATE);
    } else if (ahead == 0) {
      sawFirstPsn = true;
      onExpected(inbound);
    } else if (selective) {
      hold(inbound, ahead);
    } else {
      onGap(expectedPsn + ahead);
    }
    if (!held.isEmpty()) {
      if (expectedPsn != before) {
        executeHeld();
      }
      if (held.end() > expectedPsn + 1 && packet.bth().ackRequest()) {
        report();
      }
    }
  }

  /** Takes a run whole only while all is in order. Returns how many of its packets it took. */
  int receiveRun(InboundPacket inbound, int count, int stride) {
    Packet first = inbound.packet();
    if (first.bth().psn() != expectedPsn()
        || first.opcode().service() != TransportService.RC
        || fatal != null
        || stalled
        || gapReported
        || receiveWait.isRunning()
        || !held.isEmpty()) {
      return 0;
    }
    MessageAssembler assembler = executor.assembler;
    boolean ackRequest = first.bth().ackRequest();
    int taken = count;
    if (first.operation() == Operation.WRITE_ONLY) {
      taken = assembler.placeWrites(inbound, count);
      msn += taken;
    } else if (assembler.continuesMessage(first, count)) {
      RejectedRequest rejection = assembler.placeMiddles(inbound, count, stride);
      if (rejection != null && rejection.fault() == ResponderFault.NOT_READY) {
        return 0;
      }
      if (rejection != null) {
        refuse(rejection, expectedPsn);
        return 1;
      }
      uncommitted = true;
    } else {
      return 0;
    }
    if (taken > 0) {
      sawFirstPsn = true;
      repeats = 0;
      stalledRetries = 0;
      expectedPsn += taken;
      if (ackRequest) {
        ackSender.ack();
      }
    }
    return taken;
  }

  /**
   * A queue pair that never reaches RTS never asks, and learns only so that its peer is a Verbena.
   */
  private void onProbe(int number) {
    if (!qp.engine().offer().selectiveRepeat()) {
      counters.increment(Counter.DROPPED_UNKNOWN_OPCODE);
    } else if (fatal != null) {
      counters.increment(Counter.DROPPED_WRONG_STATE);
    } else {
      enableSelectiveRepeat();
      if (!responses.isPaging()) {
        onRepeat();
      }
      reporter.answer(number);
      wake.run();
      executeHeld(); // If the first has no receive, the RNR NAK may have been lost.
    }
  }

  /**
   * A peer that keeps asking does not get our answers, so they try another path. Returns whether
   * this is a new round of asking.
   */
  private boolean onRepeat() {
    long now = qp.engine().timers().now();
    if (now - lastRepeatNanos < REPEAT_NANOS || (stalled && !responses.isPaging())) {
      return false;
    }
    lastRepeatNanos = now;
    if (++repeats > 2 && !responses.isPaging()) {
      qp.peer().route().changeSourcePort();
    }
    return true;
  }

  /** A duplicate is answered and never executed. */
  private void onDuplicate(Packet packet) {
    counters.increment(Counter.DUPLICATE_REQUESTS);
    boolean newRound = onRepeat();
    Operation.Kind kind = packet.operation().kind();
    if (responses.isPaging()) {
      if (newRound && repeats >= SILENT_RETRIES) {
        pagingPsn = packet.bth().psn();
        wake.run();
      }
    } else if (kind == Operation.Kind.SEND || kind == Operation.Kind.WRITE) {
      ackSender.ack();
    } else if (responses.replay(packet, selective)) {
      wake.run();
    }
  }

  /** With selective repeat, a request ahead of the expected PSN waits for the gap to close. */
  private void hold(InboundPacket inbound, int ahead) {
    if (held.isEmpty()) {
      report();
    }
    boolean kept =
        sawFirstPsn
            && ahead < ReorderBuffer.reach(qp.peer().mtu())
            && held.put(expectedPsn + ahead, inbound);
    counters.increment(kept ? Counter.HELD_PACKETS : Counter.DROPPED_OUT_OF_SEQUENCE);
  }

  private void report() {
    reporter.owe();
    wake.run();
  }

  private void executeHeld() {
    long tried = -1;
    while (tried < expectedPsn && fatal == null && !receiveWait.isRunning() && !stalled) {
      tried = expectedPsn;
      InboundPacket next = held.get(tried);
      if (next != null) {
        onExpected(next);
      }
    }
    endOfRun();
    held.dropBefore(expectedPsn);
  }

  /** Without it, such a request gets one NAK, then silence until the gap closes. */
  private void onGap(long psn) {
    counters.increment(Counter.DROPPED_OUT_OF_SEQUENCE);
    if (receiveWait.isRunning()) {
      receiveWait.stop();
      sendRnrNak();
    }
    if (!gapReported && !stalled) {
      gapReported = true;
      highestDropped = psn;
      ackSender.nak(AethSyndrome.NAK_PSN_SEQUENCE, expectedPsn);
    } else {
      highestDropped = Math.max(highestDropped, psn);
    }
  }

  private void onExpected(InboundPacket inbound) {
    if (receiveWait.isRunning() || stalled) {
      counters.increment(Counter.DUPLICATE_REQUESTS);
      if (stalled && ++stalledRetries >= SILENT_RETRIES) {
        sendRnrNak();
      }
      return;
    }
    RejectedRequest rejection = executor.execute(inbound, msn + 1);
    if (rejection == null) {
      onExecuted(inbound.packet());
    } else if (rejection.fault() == ResponderFault.NOT_READY) {
      stalled = true;
      if (!held.put(expectedPsn, inbound)) {
        highestDropped = Math.max(highestDropped, expectedPsn);
      }
    } else if (rejection.fault() != ResponderFault.NO_RECEIVE) {
      refuse(rejection, expectedPsn);
    } else if (qp.parts().patient() && held.put(expectedPsn, inbound)) {
      receiveWait.startIn(RECEIVE_WAIT_NANOS);
    } else {
      sendRnrNak();
    }
  }

  /** Goes on with the request that was not ready, and asks for those that were dropped since. */
  private void onReady() {
    if (stalled) {
      stalled = false;
      executeHeld();
      if (!selective
          && !gapReported
          && !stalled
          && fatal == null
          && highestDropped >= expectedPsn) {
        gapReported = true;
        ackSender.nak(AethSyndrome.NAK_PSN_SEQUENCE, expectedPsn);
      }
    }
  }

  private void onExecuted(Packet packet) {
    repeats = 0;
    stalledRetries = 0;
    Operation operation = packet.operation();
    boolean read = operation == Operation.READ_REQUEST;
    expectedPsn += read ? Psn.packets(packet.reth().dmaLength(), qp.peer().mtu()) : 1;
    uncommitted = !operation.endsMessage();
    if (operation.endsMessage()) {
      msn++;
      if (operation.kind() == Operation.Kind.SEND || packet.opcode().has(ExtendedHeader.IMM_DT)) {
        ackSender.messageDelivered();
      }
    }
    if (gapReported && onGapClosed()) {
      return;
    }
    if (operation.kind() != Operation.Kind.SEND && operation.kind() != Operation.Kind.WRITE) {
      ackSender.cancel();
      wake.run();
    } else if (packet.bth().ackRequest()) {
      ackSender.ack();
    }
  }

  /**
   * A late packet can close the gap before its NAK has left. The packets that overtook it were
   * dropped all the same, so the NAK moves on to them, and true is returned.
   */
  private boolean onGapClosed() {
    if (ackSender.owesNak() && highestDropped >= expectedPsn) {
      ackSender.nak(AethSyndrome.NAK_PSN_SEQUENCE, expectedPsn);
      return true;
    }
    gapReported = false;
    if (ackSender.owesNak()) {
      ackSender.cancel();
      ackSender.ack();
    }
    return false;
  }

  private void sendRnrNak() {
    if (!selective) {
      held.clear(); // What a REPORT may have named has to stay.
    }
    gapReported = true;
    highestDropped = expectedPsn;
    ackSender.nak(AethSyndrome.rnrNak(qp.attributes().get(Attribute.MIN_RNR_TIMER)), expectedPsn);
  }

  private void refuse(RejectedRequest rejection, long psn) {
    fatal = rejection;
    ackSender.nak(rejection.fault().syndrome(), psn);
    failIfDrained();
  }

  private void failIfDrained() {
    RejectedRequest rejection = fatal;
    if (rejection != null && !responses.isPending()) {
      qp.failRequest(
          rejection.fault(),
          "it refused a request of %s: %s.".formatted(qp.peer(), rejection.why()));
    }
  }

  /** Commits what has been placed of an unfinished message. */
  void endOfRun() {
    if (uncommitted) {
      uncommitted = false;
      RejectedRequest rejection = executor.endOfRun();
      if (rejection != null) {
        refuse(rejection, expectedPsn - 1);
      }
    }
  }

  void receivePosted() {
    if (receiveWait.isRunning()) {
      receiveWait.stop();
      executeHeld();
    }
  }

  int expectedPsn() {
    return (int) expectedPsn & Psn.MASK;
  }

  long retransmitted() {
    return responses.retransmitted();
  }

  void reconfigure() {
    responses.reconfigure();
  }

  boolean ackPrecedesReply() {
    return ackSender.precedesReply();
  }

  void programAnswered() {
    ackSender.programAnswered();
  }

  /** Sends responses, then the ACK or NAK, which may not pass them. Returns whether more can go. */
  boolean transmit(OutboundBatch out, boolean piggyback) {
    boolean mayGoOn = responses.transmit(out);
    ResponderResources.Failure failure = responses.takeFailure();
    if (failure != null) {
      onReadFailure(out, failure);
    }
    if (pagingPsn >= 0 && out.hasRoom()) {
      int syndrome = AethSyndrome.rnrNak(qp.attributes().get(Attribute.MIN_RNR_TIMER));
      qp.peer().add(out, Operation.ACKNOWLEDGE, 0, 0, pagingPsn).aeth().set(syndrome, msn);
      counters.increment(Counter.RNR_NAKS_SENT);
      pagingPsn = -1;
    }
    if (responses.isPending()) {
      return mayGoOn;
    }
    failIfDrained();
    return ackSender.transmit(out, piggyback, expectedPsn, msn);
  }

  /**
   * A duplicate can be a stray that comes after the program has rightly closed the region. So it
   * gets its NAK, which only a requester that still waits will heed, and the connection lives.
   */
  private void onReadFailure(OutboundBatch out, ResponderResources.Failure failure) {
    if (failure.duplicate()) {
      qp.peer()
          .add(out, Operation.ACKNOWLEDGE, 0, 0, failure.psn())
          .aeth()
          .set(failure.rejection().fault().syndrome(), msn);
      counters.increment(Counter.ERROR_NAKS_SENT);
    } else {
      responses.clear();
      refuse(failure.rejection(), failure.psn());
    }
  }

  void stop() {
    dma.commit(); // Nothing may stay queued for memory that the program is about to get back.
    if (responses.isPending()) {
      ackSender.cancel();
    }
    fatal = null;
    stalled = false;
    uncommitted = false;
    responses.stop();
    ackSender.stop();
    reporter.clear();
    receiveWait.release();
    held.clear();
  }
}
