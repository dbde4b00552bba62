package io.verbena.conformance;

import static io.verbena.conformance.Finding.require;
import static io.verbena.conformance.Finding.requireEqual;
import static io.verbena.conformance.Trial.MTU;
import static io.verbena.conformance.Trial.RNR_TIMER;
import static io.verbena.conformance.Trial.check;
import static io.verbena.conformance.Trial.part;
import static io.verbena.packet.header.Operation.READ_RESPONSE_FIRST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_LAST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_MIDDLE;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Operation.WRITE_MIDDLE;
import static io.verbena.packet.header.Operation.WRITE_ONLY_WITH_IMMEDIATE;
import static io.verbena.packet.header.Syndrome.NAK_PSN_SEQUENCE;

import io.verbena.conformance.control.Field;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Syndrome;
import java.io.IOException;

/** A reliable responder executes each request once and in order, whatever the network does. */
final class SequenceRules {
  private static final int RNR_NAK = Syndrome.rnrNak(RNR_TIMER);

  private SequenceRules() {}

  /** Sends a WRITE that has to be the next request executed. */
  static void writeLands(Trial t, int psn, int offset) throws IOException {
    byte[] data = t.data(16);
    t.transmit(t.write(psn, offset, data));
    t.expectAck(psn);
    t.far.holds(offset, data);
  }

  @Checks("A packet that asks for an ACK gets one, even within a message.")
  static void ackRequest(Trial t) throws IOException {
    t.open();
    t.transmit(t.writeFirst(0, 0, t.data(2 * MTU)).ackRequest(true));
    t.expectAck(0);
  }

  @Checks("The MSN rises once for each message, and not for each packet.")
  static void msn(Trial t) throws IOException {
    t.open();
    t.transmit(t.write(0, 0, t.data(8)));
    requireEqual("after one message MSN", 1, t.expectAck(0).packet().aeth().msn());
    byte[] data = t.data(2 * MTU);
    t.transmit(t.writeFirst(1, 0, data), t.packet(WRITE_LAST, 2, part(data, 1)));
    requireEqual("after two messages MSN", 2, t.expectAck(2).packet().aeth().msn());
  }

  @Checks("An ACK advertises no more receives than are posted.")
  static void credits(Trial t) throws IOException {
    t.open();
    for (int id = 0; id < 5; id++) {
      t.far.postReceive(id, 0, 8);
    }
    t.transmit(t.write(0, 0, t.data(8)));
    int credits = Syndrome.credits(t.expectAck(0).syndrome());
    require(credits <= 5, "at most 5 credits", credits);
  }

  @Checks("The PSN after 2^24 - 1 is 0, also within a message.")
  static void psnWrap(Trial t) throws IOException {
    t.open(t.setup().with(Field.RQ_PSN, Psn.MASK));
    byte[] data = t.data(2 * MTU);
    t.transmit(t.writeFirst(0, 0, data), t.packet(WRITE_LAST, 1, part(data, 1)));
    t.expectAck(1);
    t.far.holds(0, data);
  }

  @Checks("A request ahead of the expected PSN is not executed, and a NAK names that PSN.")
  static void gap(Trial t) throws IOException {
    t.open();
    writeLands(t, 0, 100);
    t.transmit(t.write(2, 200, t.data(16)));
    t.expectNak(1, NAK_PSN_SEQUENCE);
    t.far.isOtherwiseUntouched();
  }

  @Checks("A PSN that is almost 2^23 ahead is still a gap, and no duplicate.")
  static void gapWide(Trial t) throws IOException {
    t.open();
    t.transmit(t.write((1 << 23) - 2, 200, t.data(16)));
    t.expectNak(0, NAK_PSN_SEQUENCE);
  }

  @Checks("A gap gets one NAK, and then silence until it closes.")
  static void gapOnce(Trial t) throws IOException {
    t.open();
    t.transmit(t.write(2, 200, t.data(16)));
    t.expectNak(0, NAK_PSN_SEQUENCE);
    t.transmit(t.write(3, 300, t.data(16)), t.write(4, 400, t.data(16)));
    writeLands(t, 0, 100);
  }

  @Checks("Once a gap has closed, the next one gets a NAK of its own.")
  static void gapAgain(Trial t) throws IOException {
    t.open();
    t.transmit(t.write(2, 200, t.data(16)));
    t.expectNak(0, NAK_PSN_SEQUENCE);
    writeLands(t, 0, 100);
    t.transmit(t.write(3, 300, t.data(16)));
    t.expectNak(1, NAK_PSN_SEQUENCE);
  }

  @Checks("A message that lost a packet goes on from that packet.")
  static void gapInMessage(Trial t) throws IOException {
    t.open();
    byte[] data = t.data(3 * MTU);
    t.transmit(t.writeFirst(0, 0, data), t.packet(WRITE_LAST, 2, part(data, 2)));
    t.expectNak(1, NAK_PSN_SEQUENCE);
    t.transmit(t.packet(WRITE_MIDDLE, 1, part(data, 1)), t.packet(WRITE_LAST, 2, part(data, 2)));
    t.expectAck(2);
    t.far.holds(0, data);
  }

  @Checks("A duplicate SEND is acknowledged, and takes no second receive.")
  static void duplicateSend(Trial t) throws IOException {
    t.open();
    t.far.postReceive(1, 0, MTU);
    t.far.postReceive(2, MTU, MTU);
    Draft first = t.send(0, t.data(16));
    for (int copy = 0; copy < 2; copy++) {
      t.transmit(first);
      t.expectAck(0);
    }
    t.transmit(t.send(1, t.data(32)));
    t.far.receives(1, 16);
    t.far.receives(2, 32);
  }

  @Checks("A duplicate WRITE is acknowledged, and does not undo a later one.")
  static void duplicateWrite(Trial t) throws IOException {
    t.open();
    Draft first = t.write(0, 100, t.data(16));
    t.transmit(first);
    t.expectAck(0);
    writeLands(t, 1, 100);
    t.transmit(first);
    Seen answer = t.next(0, "an ACK of the duplicate");
    require(answer.isAck() && answer.psn() <= 1, "an ACK of the duplicate", answer);
    t.far.isOtherwiseUntouched();
  }

  @Checks("A PSN that is almost 2^23 behind is still a duplicate, and no gap.")
  static void duplicateOld(Trial t) throws IOException {
    t.open();
    writeLands(t, 0, 100);
    t.transmit(t.write(4 - (1 << 23), 200, t.data(16)));
    writeLands(t, 1, 300);
  }

  @Checks("A duplicate READ is answered again.")
  static void duplicateRead(Trial t) throws IOException {
    t.open();
    OperationRules.readThreePackets(t);
    OperationRules.readThreePackets(t);
  }

  @Checks("A READ's retry may ask for its tail, and does not move the expected PSN.")
  static void duplicateReadTail(Trial t) throws IOException {
    t.open();
    byte[] data = OperationRules.readThreePackets(t);
    writeLands(t, 3, 4 * MTU);
    t.transmit(t.read(1, MTU, data.length - MTU));
    // Some answer it as a new READ, and some as the rest of the old one.
    Seen start = t.next(1, "the READ's tail");
    check(start, start.is(READ_RESPONSE_MIDDLE, 1) ? READ_RESPONSE_MIDDLE : READ_RESPONSE_FIRST, 1)
        .carrying(part(data, 1));
    t.expect(READ_RESPONSE_LAST, 2).carrying(part(data, 2));
    writeLands(t, 4, 5 * MTU);
  }

  @Checks("A duplicate atomic gets the saved result, and is not executed.")
  static void duplicateAtomic(Trial t) throws IOException {
    t.openForAtomics();
    t.transmit(t.fetchAdd(1, 0, 5));
    t.expectOriginal(1, 0);
    t.transmit(t.fetchAdd(1, 0, 5));
    t.expectOriginal(1, 0);
    t.transmit(t.fetchAdd(2, 0, 0));
    t.expectOriginal(2, 5);
  }

  @Checks("A SEND with no receive gets an RNR NAK with min_rnr_timer, and can be sent again.")
  static void rnr(Trial t) throws IOException {
    t.open();
    Draft send = t.send(0, t.data(16));
    t.transmit(send);
    t.expectNak(0, RNR_NAK);
    t.far.postReceive(1, 0, MTU);
    t.transmit(send);
    t.expectAck(0);
    t.far.receives(1, 16);
  }

  @Checks("A WRITE with immediate and no receive gets an RNR NAK.")
  static void rnrWrite(Trial t) throws IOException {
    t.open();
    t.transmit(t.packet(WRITE_ONLY_WITH_IMMEDIATE, 0, t.data(16)).reth(t.address(0), t.key(), 16));
    t.expectNak(0, RNR_NAK);
  }

  @Checks("What follows an RNR NAK is dropped in silence, until the refused PSN comes again.")
  static void rnrSilence(Trial t) throws IOException {
    t.open();
    t.transmit(t.send(0, t.data(16)));
    t.expectNak(0, RNR_NAK);
    t.transmit(t.write(1, 200, t.data(16)), t.send(0, t.data(16)));
    t.expectNak(0, RNR_NAK);
    t.far.isOtherwiseUntouched();
  }
}
