package io.verbena.conformance;

import static io.verbena.conformance.RuleTrial.EMPTY;
import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.packet.header.AethSyndrome.NAK_INVALID_REQUEST;
import static io.verbena.packet.header.AethSyndrome.NAK_REMOTE_ACCESS;
import static io.verbena.packet.header.AethSyndrome.NAK_REMOTE_OPERATIONAL;
import static io.verbena.packet.header.Operation.SEND_FIRST;
import static io.verbena.packet.header.Operation.SEND_LAST;
import static io.verbena.packet.header.Operation.SEND_MIDDLE;
import static io.verbena.packet.header.Operation.WRITE_LAST;

import io.verbena.conformance.control.TesterCommand;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterFlag;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;
import java.io.IOException;

/** Rules that check that a reliable responder refuses requests that make no sense. */
final class InvalidRules {
  private InvalidRules() {}

  @RuleDescription(
      "A SEND that overflows its receive is an invalid request, and a length error there.")
  static void sendTooLong(RuleTrial t) throws IOException {
    t.far.postReceive(1, 0, 32);
    t.transmit(t.send(0, t.data(36)));
    t.expectNak(0, NAK_INVALID_REQUEST);
    t.far.completes(1, CompletionStatus.LOCAL_LENGTH_ERROR);
    t.far.allowAnyBytes(0, 32);
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription(
      "A receive with a bad key is an operational error, and a protection error there.")
  static void receiveBadKey(RuleTrial t) throws IOException {
    t.far.post(
        DeviceUnderTest.span(TesterCommand.POST_RECEIVE, 1, 0, MTU)
            .with(TesterField.FLAGS, TesterFlag.BAD_LKEY));
    t.transmit(t.send(0, t.data(16)));
    t.expectNak(0, NAK_REMOTE_OPERATIONAL);
    t.far.completes(1, CompletionStatus.LOCAL_PROTECTION_ERROR);
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("A MIDDLE with no FIRST is an invalid request.")
  static void middleAlone(RuleTrial t) throws IOException {
    invalid(t, t.packet(SEND_MIDDLE, 0, t.data(MTU)).ackRequest(true));
  }

  @RuleDescription("A new message within another is an invalid request.")
  static void messageInMessage(RuleTrial t) throws IOException {
    invalid(t, t.packet(SEND_FIRST, 0, t.data(MTU)), t.send(1, t.data(16)));
  }

  @RuleDescription("A SEND that ends as a WRITE is an invalid request.")
  static void mixedMessage(RuleTrial t) throws IOException {
    invalid(t, t.packet(SEND_FIRST, 0, t.data(MTU)), t.packet(WRITE_LAST, 1, t.data(16)));
  }

  @RuleDescription("A FIRST of less than the path MTU is an invalid request.")
  static void shortFirst(RuleTrial t) throws IOException {
    invalid(t, t.packet(SEND_FIRST, 0, t.data(MTU / 2)).ackRequest(true));
  }

  @RuleDescription("An empty LAST is an invalid request.")
  static void emptyLast(RuleTrial t) throws IOException {
    invalid(t, t.packet(SEND_FIRST, 0, t.data(MTU)), t.packet(SEND_LAST, 1, EMPTY));
  }

  @RuleDescription("A payload above the path MTU is an invalid request.")
  static void aboveMtu(RuleTrial t) throws IOException {
    invalid(t, t.send(0, t.data(MTU + 4)));
  }

  /** Sends packets from PSN 0 to a posted receive. The last has to be refused as invalid. */
  private static void invalid(RuleTrial t, OutgoingPacket... packets) throws IOException {
    t.far.postReceive(1, 0, 4 * MTU);
    t.transmit(packets);
    t.expectNak(packets.length - 1, NAK_INVALID_REQUEST);
  }

  @RuleDescription("A WRITE with fewer bytes than its RETH announces is an invalid request.")
  static void writeShort(RuleTrial t) throws IOException {
    t.transmit(t.write(0, 0, t.data(16)).reth(t.address(0), t.key(), 32));
    t.expectNak(0, NAK_INVALID_REQUEST);
  }

  @RuleDescription(
      "A WRITE with more bytes than its RETH announces is invalid, and stores none of those.")
  static void writeLong(RuleTrial t) throws IOException {
    t.transmit(t.write(0, 0, t.data(32)).reth(t.address(0), t.key(), 16));
    t.expectNak(0, NAK_INVALID_REQUEST);
    t.far.allowAnyBytes(0, 16);
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("A READ of more than 2^31 bytes is refused.")
  static void readHuge(RuleTrial t) throws IOException {
    t.transmit(t.read(0, 0, (1L << 31) + 4));
    t.expectNak(0, NAK_INVALID_REQUEST, NAK_REMOTE_ACCESS);
  }

  @RuleDescription("An atomic at an address that is no multiple of 8 is an invalid request.")
  static void atomicMisaligned(RuleTrial t) throws IOException {
    t.openForAtomics();
    t.transmit(t.fetchAdd(1, 4, 1));
    t.expectNak(1, NAK_INVALID_REQUEST);
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("An invalid request puts the queue pair in ERROR, which flushes its receives.")
  static void flushes(RuleTrial t) throws IOException {
    t.far.postReceive(1, 0, 4 * MTU);
    t.far.postReceive(2, 0, MTU);
    t.transmit(t.packet(WRITE_LAST, 0, t.data(16)));
    t.expectNak(0, NAK_INVALID_REQUEST);
    t.far.completes(1, CompletionStatus.FLUSHED);
    t.far.completes(2, CompletionStatus.FLUSHED);
    t.far.isIn(QueuePairState.ERROR);
  }
}
