package io.verbena.conformance;

import static io.verbena.conformance.DeviceUnderTest.work;
import static io.verbena.conformance.RequesterRules.acknowledge;
import static io.verbena.conformance.RequesterRules.requireReth;
import static io.verbena.conformance.RequesterRules.writes;
import static io.verbena.conformance.RuleAbortedException.require;
import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.conformance.RuleTrial.part;
import static io.verbena.packet.header.AethSyndrome.NAK_INVALID_REQUEST;
import static io.verbena.packet.header.AethSyndrome.NAK_PSN_SEQUENCE;
import static io.verbena.packet.header.AethSyndrome.NAK_REMOTE_ACCESS;
import static io.verbena.packet.header.AethSyndrome.NAK_REMOTE_OPERATIONAL;
import static io.verbena.packet.header.AethSyndrome.rnrDelayNanos;
import static io.verbena.packet.header.AethSyndrome.rnrNak;
import static io.verbena.packet.header.Operation.READ_REQUEST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_FIRST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_LAST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_ONLY;
import static io.verbena.packet.header.Operation.SEND_ONLY;
import static io.verbena.packet.header.Operation.WRITE_FIRST;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Operation.WRITE_MIDDLE;
import static io.verbena.packet.header.Operation.WRITE_ONLY;
import static io.verbena.packet.header.Operation.readResponse;

import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterFlag;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest.Kind;
import java.io.IOException;
import java.time.Duration;

/**
 * Rules that check that a reliable requester recovers from loss and refusal, or gives up and says
 * why.
 */
final class RecoveryRules {
  /** 17 ms. */
  private static final int SHORT_TIMEOUT = 12;

  /** A kernel's timers tick as seldom as this, and so may seem early by as much. */
  private static final Duration TICK = Duration.ofMillis(10);

  private RecoveryRules() {}

  @RuleDescription("A sequence NAK acknowledges all before it, and the rest is sent again.")
  static void sequenceNak(RuleTrial t) throws IOException {
    writes(t, 3);
    t.transmit(t.nak(1, NAK_PSN_SEQUENCE));
    t.expect(WRITE_ONLY, 1);
    t.expect(WRITE_ONLY, 2);
    t.far.completes(0);
    acknowledge(t, 2, 1);
    t.far.completes(2);
  }

  @RuleDescription("A sequence NAK within a message has it sent again from that packet.")
  static void sequenceNakInMessage(RuleTrial t) throws IOException {
    byte[] data = t.far.bytes(0, 3 * MTU);
    t.far.post(work(Kind.WRITE, 1, data.length));
    t.expect(WRITE_FIRST, 0);
    t.expect(WRITE_MIDDLE, 1);
    t.expect(WRITE_LAST, 2);
    t.transmit(t.nak(1, NAK_PSN_SEQUENCE));
    t.expect(WRITE_MIDDLE, 1).carrying(part(data, 1));
    t.expect(WRITE_LAST, 2).carrying(part(data, 2));
    acknowledge(t, 2, 1);
  }

  @RuleDescription("An unanswered request is sent again, no sooner than 4.096 µs × 2^timeout.")
  static void timeout(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.TIMEOUT, 14));
    long start = System.nanoTime();
    writes(t, 1);
    t.expect(WRITE_ONLY, 0).carrying(t.far.bytes(0, 16));
    requireWaited(start, 4096L << 14);
  }

  /** The time counts from before the cause, so that any delay can only make it longer. */
  private static void requireWaited(long start, long nanos) {
    require(
        System.nanoTime() - start >= nanos - TICK.toNanos(),
        "a wait of " + Duration.ofNanos(nanos).toMillis() + " ms",
        "a shorter one");
  }

  @RuleDescription("After retry_cnt retries in silence, the request fails.")
  static void retryCount(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.TIMEOUT, SHORT_TIMEOUT).with(TesterField.RETRY_COUNT, 2));
    writes(t, 1);
    t.expect(WRITE_ONLY, 0);
    t.expect(WRITE_ONLY, 0);
    t.far.completes(0, CompletionStatus.RETRY_EXCEEDED);
    t.expectSilence("after two retries");
  }

  @RuleDescription("The time that an RNR NAK names is waited out, and then the SEND comes again.")
  static void rnrWait(RuleTrial t) throws IOException {
    t.far.post(work(Kind.SEND, 1, 16));
    t.expect(SEND_ONLY, 0);
    int syndrome = rnrNak(25);
    long start = System.nanoTime();
    t.transmit(t.nak(0, syndrome));
    t.expect(SEND_ONLY, 0);
    requireWaited(start, rnrDelayNanos(syndrome));
    acknowledge(t, 0, 1);
  }

  @RuleDescription("After rnr_retry retries that all get an RNR NAK, the request fails.")
  static void rnrRetry(RuleTrial t) throws IOException {
    refuseSend(t, 2, 3);
    t.far.completes(1, CompletionStatus.RNR_RETRY_EXCEEDED);
  }

  @RuleDescription("An rnr_retry of 7 means for ever.")
  static void rnrForEver(RuleTrial t) throws IOException {
    refuseSend(t, 7, 10);
    t.expect(SEND_ONLY, 0);
    acknowledge(t, 0, 1);
  }

  private static void refuseSend(RuleTrial t, int rnrRetry, int times) throws IOException {
    t.open(t.setup().with(TesterField.RNR_RETRY, rnrRetry));
    t.far.post(work(Kind.SEND, 1, 16));
    for (int i = 0; i < times; i++) {
      t.expect(SEND_ONLY, 0);
      t.transmit(t.nak(0, rnrNak(1)));
    }
  }

  @RuleDescription("An invalid-request NAK fails its request, even an unsignalled one.")
  static void nakInvalid(RuleTrial t) throws IOException {
    t.far.post(work(Kind.WRITE, 1, 16).with(TesterField.FLAGS, TesterFlag.UNSIGNALLED));
    t.expect(WRITE_ONLY, 0);
    t.transmit(t.nak(0, NAK_INVALID_REQUEST));
    t.far.completes(1, CompletionStatus.REMOTE_INVALID_REQUEST);
  }

  @RuleDescription(
      "A remote-access NAK completes all before it, fails its request, and flushes the rest.")
  static void nakAccess(RuleTrial t) throws IOException {
    writes(t, 3);
    t.transmit(t.nak(1, NAK_REMOTE_ACCESS));
    t.far.completes(0);
    t.far.completes(1, CompletionStatus.REMOTE_ACCESS_ERROR);
    t.far.completes(2, CompletionStatus.FLUSHED);
  }

  @RuleDescription("A remote-operational NAK fails its request, and puts the queue pair in ERROR.")
  static void nakOperational(RuleTrial t) throws IOException {
    writes(t, 2);
    t.transmit(t.nak(0, NAK_REMOTE_OPERATIONAL));
    t.far.completes(0, CompletionStatus.REMOTE_OPERATION_ERROR);
    t.far.completes(1, CompletionStatus.FLUSHED);
    t.far.isIn(QueuePairState.ERROR);
  }

  @RuleDescription("A NAK of a request that has completed is ignored.")
  static void staleNak(RuleTrial t) throws IOException {
    writes(t, 2);
    acknowledge(t, 0, 0);
    t.transmit(t.nak(0, NAK_REMOTE_ACCESS));
    acknowledge(t, 1, 1);
  }

  @RuleDescription(
      "An ACK of a PSN that was never sent completes nothing, so a NAK can still follow.")
  static void ghostAck(RuleTrial t) throws IOException {
    writes(t, 1);
    t.transmit(t.ack(100), t.nak(0, NAK_REMOTE_ACCESS));
    t.far.completes(0, CompletionStatus.REMOTE_ACCESS_ERROR);
  }

  @RuleDescription(
      "An ACK beyond an unanswered READ has the READ sent again, and does not complete it.")
  static void ackBeyondRead(RuleTrial t) throws IOException {
    t.far.post(work(Kind.READ, 0, 16), work(Kind.WRITE, 1, 16).with(TesterField.OFFSET, MTU));
    t.expect(READ_REQUEST, 0);
    t.expect(WRITE_ONLY, 1);
    t.transmit(t.ack(1));
    t.expect(READ_REQUEST, 0);
    t.far.completesNothing();
  }

  @RuleDescription(
      "A gap in a READ's responses has it asked for again, with no wait for a timeout.")
  static void lostReadResponse(RuleTrial t) throws IOException {
    byte[] data = t.data(3 * MTU);
    t.far.post(work(Kind.READ, 1, data.length));
    t.expect(READ_REQUEST, 0);
    t.transmit(
        t.packet(READ_RESPONSE_FIRST, 0, part(data, 0)),
        t.packet(READ_RESPONSE_LAST, 2, part(data, 2)));
    ReceivedPacket retry = t.next(0, "the READ again");
    require(retry.is(READ_REQUEST, 0) || retry.is(READ_REQUEST, 1), "the READ again", retry);
    int from = retry.psn();
    requireReth(retry, from * MTU, data.length - from * MTU);
    for (int psn = from; psn < 3; psn++) {
      t.transmit(t.packet(readResponse(psn == from, psn == 2), psn, part(data, psn)));
    }
    t.far.completes(1);
    t.far.holds(0, data);
  }

  @RuleDescription("A READ response to a WRITE is a bad response, and stores nothing.")
  static void badResponse(RuleTrial t) throws IOException {
    writes(t, 1);
    t.transmit(t.packet(READ_RESPONSE_ONLY, 0, t.data(16)));
    t.far.completes(0, CompletionStatus.BAD_RESPONSE);
    t.far.isOtherwiseUntouched();
  }
}
