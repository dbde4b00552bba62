package io.verbena.rc;

import io.verbena.engine.Counters;
import io.verbena.link.Arrival;
import io.verbena.link.Outbound;
import io.verbena.memory.Dma;
import io.verbena.packet.header.Header;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Syndrome;
import io.verbena.qp.Fault;
import io.verbena.qp.QpContext;
import io.verbena.qp.Rejection;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.Counter;
import org.jspecify.annotations.Nullable;

/** Serves the peer's requests: each exactly once, in PSN order, and checked before any effect. */
final class Responder {
  /** The READ responses of one turn on the link. */
  private static final int TURN = 256;

  private final QpContext qp;
  private final Dma dma;
  private final Counters counters;
  private final Runnable wake;
  private final Executor executor;
  private final Responses responses;
  private final Acknowledger acknowledger;
  private final @Nullable EarlyPacket early;

  private int expectedPsn;
  private int msn;
  private boolean gapReported;
  private int highestDropped;
  private boolean uncommitted;

  /** A request that ends the connection, once the responses to earlier ones are out. */
  private @Nullable Rejection fatal;

  Responder(QpContext qp, Runnable wake) {
    this.qp = qp;
    this.dma = qp.engine().dma();
    this.counters = qp.engine().counters();
    this.wake = wake;
    responses = new Responses(qp);
    executor = new Executor(qp, responses);
    acknowledger = new Acknowledger(qp, wake);
    early = qp.parts().patient() ? new EarlyPacket(qp.engine().timers(), this::notReady) : null;
    expectedPsn = qp.attributes().get(Attribute.RQ_PSN);
  }

  void receive(Arrival arrival) {
    Packet packet = arrival.packet();
    int ahead = Psn.distance(packet.bth().psn(), expectedPsn);
    if (ahead < 0) {
      onDuplicate(packet);
    } else if (fatal != null) {
      counters.increment(Counter.DROPPED_WRONG_STATE);
    } else if (ahead > 0) {
      onGap(packet.bth().psn());
    } else {
      onExpected(arrival);
    }
  }

  /** A duplicate is answered and never executed. */
  private void onDuplicate(Packet packet) {
    counters.increment(Counter.DUPLICATE_REQUESTS);
    Operation.Kind kind = packet.operation().kind();
    if (kind == Operation.Kind.SEND || kind == Operation.Kind.WRITE) {
      acknowledger.ack();
    } else if (responses.replay(packet)) {
      wake.run();
    }
  }

  /** A request ahead of the expected PSN gets one NAK, then silence until the gap closes. */
  private void onGap(int psn) {
    counters.increment(Counter.DROPPED_OUT_OF_SEQUENCE);
    if (early != null && early.isHeld()) {
      early.take();
      notReady();
    }
    if (!gapReported) {
      gapReported = true;
      highestDropped = psn;
      acknowledger.nak(Syndrome.NAK_PSN_SEQUENCE, expectedPsn);
    } else if (Psn.distance(psn, highestDropped) > 0) {
      highestDropped = psn;
    }
  }

  private void onExpected(Arrival arrival) {
    if (early != null && early.isHeld()) {
      counters.increment(Counter.DUPLICATE_REQUESTS);
      return;
    }
    Rejection rejection = executor.execute(arrival, msn + 1);
    if (rejection == null) {
      onExecuted(arrival.packet());
    } else if (rejection.fault() != Fault.NO_RECEIVE) {
      refuse(rejection, expectedPsn);
    } else if (early != null) {
      early.hold(arrival);
    } else {
      notReady();
    }
  }

  private void onExecuted(Packet packet) {
    Operation operation = packet.operation();
    boolean read = operation == Operation.READ_REQUEST;
    expectedPsn =
        Psn.add(expectedPsn, read ? Psn.packets(packet.reth().dmaLength(), qp.peer().mtu()) : 1);
    uncommitted = !operation.endsMessage();
    if (operation.endsMessage()) {
      msn++;
      if (operation.kind() == Operation.Kind.SEND || packet.opcode().has(Header.IMM_DT)) {
        acknowledger.messageDelivered();
      }
    }
    if (gapReported && onGapClosed()) {
      return;
    }
    if (operation.kind() != Operation.Kind.SEND && operation.kind() != Operation.Kind.WRITE) {
      acknowledger.cancel();
      wake.run();
    } else if (packet.bth().ackRequest()) {
      acknowledger.ack();
    }
  }

  /**
   * A late packet can close the gap before its NAK has left. The packets that overtook it were
   * dropped all the same, so the NAK moves on to them, and true is returned.
   */
  private boolean onGapClosed() {
    if (acknowledger.owesNak() && Psn.distance(highestDropped, expectedPsn) >= 0) {
      acknowledger.nak(Syndrome.NAK_PSN_SEQUENCE, expectedPsn);
      return true;
    }
    gapReported = false;
    if (acknowledger.owesNak()) {
      acknowledger.cancel();
      acknowledger.ack();
    }
    return false;
  }

  private void notReady() {
    gapReported = true;
    highestDropped = expectedPsn;
    acknowledger.nak(Syndrome.rnrNak(qp.attributes().get(Attribute.MIN_RNR_TIMER)), expectedPsn);
  }

  private void refuse(Rejection rejection, int psn) {
    fatal = rejection;
    acknowledger.nak(rejection.fault().syndrome(), psn);
    failIfDrained();
  }

  private void failIfDrained() {
    Rejection rejection = fatal;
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
      Rejection rejection = executor.endOfRun();
      if (rejection != null) {
        refuse(rejection, Psn.add(expectedPsn, -1));
      }
    }
  }

  void receivePosted() {
    if (early != null && early.isHeld()) {
      onExpected(early.take());
      endOfRun();
    }
  }

  void reconfigure() {
    responses.reconfigure();
  }

  void programAnswered() {
    acknowledger.programAnswered();
  }

  /** Sends responses, then the ACK or NAK, which may not pass them. Returns whether more can go. */
  boolean transmit(Outbound out, boolean ride) {
    responses.transmit(out, TURN);
    Responses.Failure failure = responses.takeFailure();
    if (failure != null) {
      onReadFailure(out, failure);
    }
    if (responses.isPending()) {
      return true;
    }
    failIfDrained();
    return acknowledger.transmit(out, ride, expectedPsn, msn);
  }

  /**
   * A duplicate can be a stray that comes after the program has rightly closed the region. So it
   * gets its NAK, which only a requester that still waits will heed, and the connection lives.
   */
  private void onReadFailure(Outbound out, Responses.Failure failure) {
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
      acknowledger.cancel();
    }
    fatal = null;
    uncommitted = false;
    responses.clear();
    acknowledger.stop();
    if (early != null) {
      early.release();
    }
  }
}
