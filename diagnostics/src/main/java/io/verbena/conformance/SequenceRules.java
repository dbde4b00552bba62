package io.verbena.conformance;

import static io.verbena.conformance.RuleAbortedException.require;
import static io.verbena.conformance.RuleAbortedException.requireEqual;
import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.conformance.RuleTrial.RNR_TIMER;
import static io.verbena.conformance.RuleTrial.check;
import static io.verbena.conformance.RuleTrial.part;
import static io.verbena.packet.header.AethSyndrome.NAK_PSN_SEQUENCE;
import static io.verbena.packet.header.Operation.READ_RESPONSE_FIRST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_LAST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_MIDDLE;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Operation.WRITE_MIDDLE;
import static io.verbena.packet.header.Operation.WRITE_ONLY_WITH_IMMEDIATE;

import io.verbena.conformance.control.TesterField;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Psn;
import java.io.IOException;

/**
 * Rules that check that a reliable responder executes each request once and in order, whatever the
 * network does.
 */
final class SequenceRules {
  private static final int RNR_NAK = AethSyndrome.rnrNak(RNR_TIMER);

  private SequenceRules() {}

  /** Sends a WRITE that has to be the next request executed. */
  static void writeLands(RuleTrial t, int psn, int offset) throws IOException {
    byte[] data = t.data(16);
    t.transmit(t.write(psn, offset, data));
    t.expectAck(psn);
    t.far.holds(offset, data);
  }

  @RuleDescription("A packet that asks for an ACK gets one, even within a message.")
  static void ackRequest(RuleTrial t) throws IOException {
    t.transmit(t.writeFirst(0, 0, t.data(2 * MTU)).ackRequest(true));
    t.expectAck(0);
  }

  @RuleDescription("The MSN rises once for each message, and not for each packet.")
  static void msn(RuleTrial t) throws IOException {
    t.transmit(t.write(0, 0, t.data(8)));
    requireEqual("after one message MSN", 1, t.expectAck(0).packet().aeth().msn());
    byte[] data = t.data(2 * MTU);
    t.transmit(t.writeFirst(1, 0, data), t.packet(WRITE_LAST, 2, part(data, 1)));
    requireEqual("after two messages MSN", 2, t.expectAck(2).packet().aeth().msn());
  }

  @RuleDescription("An ACK advertises no more receives than are posted.")
  static void credits(RuleTrial t) throws IOException {
    for (int id = 0; id < 5; id++) {
      t.far.postReceive(id, 0, 8);
    }
    t.transmit(t.write(0, 0, t.data(8)));
    int credits = AethSyndrome.credits(t.expectAck(0).syndrome());
    require(credits <= 5, "at most 5 credits", credits);
  }

  @RuleDescription("The PSN after 2^24 - 1 is 0, also within a message.")
  static void psnWrap(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.RQ_PSN, Psn.MASK));
    byte[] data = t.data(2 * MTU);
    t.transmit(t.writeFirst(0, 0, data), t.packet(WRITE_LAST, 1, part(data, 1)));
    t.expectAck(1);
    t.far.holds(0, data);
  }

  @RuleDescription("A request ahead of the expected PSN is not executed, and a NAK names that PSN.")
  static void gap(RuleTrial t) throws IOException {
    writeLands(t, 0, 100);
    t.transmit(t.write(2, 200, t.data(16)));
    t.expectNak(1, NAK_PSN_SEQUENCE);
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("A PSN that is almost 2^23 ahead is still a gap, and no duplicate.")
  static void gapWide(RuleTrial t) throws IOException {
    t.transmit(t.write((1 << 23) - 2, 200, t.data(16)));
    t.expectNak(0, NAK_PSN_SEQUENCE);
  }

  @RuleDescription("A gap gets one NAK, and then silence until it closes.")
  static void gapOnce(RuleTrial t) throws IOException {
    t.transmit(t.write(2, 200, t.data(16)));
    t.expectNak(0, NAK_PSN_SEQUENCE);
    t.transmit(t.write(3, 300, t.data(16)), t.write(4, 400, t.data(16)));
    writeLands(t, 0, 100);
  }

  @RuleDescription("Once a gap has closed, the next one gets a NAK of its own.")
  static void gapAgain(RuleTrial t) throws IOException {
    t.transmit(t.write(2, 200, t.data(16)));
    t.expectNak(0, NAK_PSN_SEQUENCE);
    writeLands(t, 0, 100);
    t.transmit(t.write(3, 300, t.data(16)));
    t.expectNak(1, NAK_PSN_SEQUENCE);
  }

  @RuleDescription("A message that lost a packet goes on from that packet.")
  static void gapInMessage(RuleTrial t) throws IOException {
    byte[] data = t.data(3 * MTU);
    t.transmit(t.writeFirst(0, 0, data), t.packet(WRITE_LAST, 2, part(data, 2)));
    t.expectNak(1, NAK_PSN_SEQUENCE);
    t.transmit(t.packet(WRITE_MIDDLE, 1, part(data, 1)), t.packet(WRITE_LAST, 2, part(data, 2)));
    t.expectAck(2);
    t.far.holds(0, data);
  }

  @RuleDescription("A duplicate SEND is acknowledged, and takes no second receive.")
  static void duplicateSend(RuleTrial t) throws IOException {
    t.far.postReceive(1, 0, MTU);
    t.far.postReceive(2, MTU, MTU);
    OutgoingPacket first = t.send(0, t.data(16));
    for (int copy = 0; copy < 2; copy++) {
      t.transmit(first);
      t.expectAck(0);
    }
    t.transmit(t.send(1, t.data(32)));
    t.far.receives(1, 16);
    t.far.receives(2, 32);
  }

  @RuleDescription("A duplicate WRITE is acknowledged, and does not undo a later one.")
  static void duplicateWrite(RuleTrial t) throws IOException {
    OutgoingPacket first = t.write(0, 100, t.data(16));
    t.transmit(first);
    t.expectAck(0);
    writeLands(t, 1, 100);
    t.transmit(first);
    ReceivedPacket answer = t.next(0, "an ACK of the duplicate");
    require(answer.isAck() && answer.psn() <= 1, "an ACK of the duplicate", answer);
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("A PSN that is almost 2^23 behind is still a duplicate, and no gap.")
  static void duplicateOld(RuleTrial t) throws IOException {
    writeLands(t, 0, 100);
    t.transmit(t.write(4 - (1 << 23), 200, t.data(16)));
    writeLands(t, 1, 300);
  }

  @RuleDescription("A duplicate READ is answered again.")
  static void duplicateRead(RuleTrial t) throws IOException {
    OperationRules.readThreePackets(t);
    OperationRules.readThreePackets(t);
  }

  @RuleDescription("A READ's retry may ask for its tail, and does not move the expected PSN.")
  static void duplicateReadTail(RuleTrial t) throws IOException {
    byte[] data = OperationRules.readThreePackets(t);
    writeLands(t, 3, 4 * MTU);
    t.transmit(t.read(1, MTU, data.length - MTU));
    // Some answer it as a new READ, and some as the rest of the old one.
    ReceivedPacket start = t.next(1, "the READ's tail");
    check(start, start.is(READ_RESPONSE_MIDDLE, 1) ? READ_RESPONSE_MIDDLE : READ_RESPONSE_FIRST, 1)
        .carrying(part(data, 1));
    t.expect(READ_RESPONSE_LAST, 2).carrying(part(data, 2));
    writeLands(t, 4, 5 * MTU);
  }

  @RuleDescription("A duplicate atomic gets the saved result, and is not executed.")
  static void duplicateAtomic(RuleTrial t) throws IOException {
    t.openForAtomics();
    t.transmit(t.fetchAdd(1, 0, 5));
    t.expectOriginal(1, 0);
    t.transmit(t.fetchAdd(1, 0, 5));
    t.expectOriginal(1, 0);
    t.transmit(t.fetchAdd(2, 0, 0));
    t.expectOriginal(2, 5);
  }

  @RuleDescription(
      "A SEND with no receive gets an RNR NAK with min_rnr_timer, and can be sent again.")
  static void rnr(RuleTrial t) throws IOException {
    OutgoingPacket send = t.send(0, t.data(16));
    t.transmit(send);
    t.expectNak(0, RNR_NAK);
    t.far.postReceive(1, 0, MTU);
    t.transmit(send);
    t.expectAck(0);
    t.far.receives(1, 16);
  }

  @RuleDescription("A WRITE with immediate and no receive gets an RNR NAK.")
  static void rnrWrite(RuleTrial t) throws IOException {
    t.transmit(t.packet(WRITE_ONLY_WITH_IMMEDIATE, 0, t.data(16)).reth(t.address(0), t.key(), 16));
    t.expectNak(0, RNR_NAK);
  }

  @RuleDescription(
      "What follows an RNR NAK is dropped in silence, until the refused PSN comes again.")
  static void rnrSilence(RuleTrial t) throws IOException {
    t.transmit(t.send(0, t.data(16)));
    t.expectNak(0, RNR_NAK);
    t.transmit(t.write(1, 200, t.data(16)), t.send(0, t.data(16)));
    t.expectNak(0, RNR_NAK);
    t.far.isOtherwiseUntouched();
  }
}
