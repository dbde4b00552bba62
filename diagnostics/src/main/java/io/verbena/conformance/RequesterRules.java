package io.verbena.conformance;

import static io.verbena.conformance.DeviceUnderTest.REMOTE_ADDRESS;
import static io.verbena.conformance.DeviceUnderTest.REMOTE_KEY;
import static io.verbena.conformance.DeviceUnderTest.work;
import static io.verbena.conformance.OperationRules.IMMEDIATE;
import static io.verbena.conformance.RuleAbortedException.require;
import static io.verbena.conformance.RuleAbortedException.requireEqual;
import static io.verbena.conformance.RuleTrial.EMPTY;
import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.conformance.RuleTrial.part;
import static io.verbena.packet.header.Operation.ATOMIC_ACKNOWLEDGE;
import static io.verbena.packet.header.Operation.COMPARE_SWAP;
import static io.verbena.packet.header.Operation.READ_REQUEST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_FIRST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_LAST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_MIDDLE;
import static io.verbena.packet.header.Operation.READ_RESPONSE_ONLY;
import static io.verbena.packet.header.Operation.SEND_FIRST;
import static io.verbena.packet.header.Operation.SEND_LAST;
import static io.verbena.packet.header.Operation.SEND_MIDDLE;
import static io.verbena.packet.header.Operation.SEND_ONLY;
import static io.verbena.packet.header.Operation.WRITE_FIRST;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Operation.WRITE_LAST_WITH_IMMEDIATE;
import static io.verbena.packet.header.Operation.WRITE_ONLY;

import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterFlag;
import io.verbena.packet.header.AtomicEth;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.ImmDt;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Reth;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.SendRequest.Kind;
import java.io.IOException;

/**
 * Rules that check that a reliable requester turns work requests into packets, and answers into
 * completions.
 */
final class RequesterRules {
  private RequesterRules() {}

  static void requireReth(ReceivedPacket seen, int offset, int length) {
    Reth reth = seen.packet().reth();
    requireEqual("in " + seen + " the address", REMOTE_ADDRESS + offset, reth.address());
    requireEqual("in " + seen + " the key", REMOTE_KEY, reth.rkey());
    requireEqual("in " + seen + " the length", length, reth.dmaLength());
  }

  /** Posts short WRITEs whose IDs are their PSNs, and sees them arrive. */
  static void writes(RuleTrial t, int count) throws IOException {
    for (int psn = 0; psn < count; psn++) {
      t.far.post(work(Kind.WRITE, psn, 16));
      t.expect(WRITE_ONLY, psn);
    }
  }

  /** Answers a WRITE at PSN 0, so that a requester that counts credits knows it needs none. */
  static void grantCredits(RuleTrial t) throws IOException {
    writes(t, 1);
    acknowledge(t, 0, 0);
  }

  static void acknowledge(RuleTrial t, int psn, int id) throws IOException {
    t.transmit(t.ack(psn));
    t.far.completes(id);
  }

  @RuleDescription(
      "A short SEND is one padded SEND ONLY with the first PSN and the queue pair's P_Key.")
  static void send(RuleTrial t) throws IOException {
    t.far.post(work(Kind.SEND, 1, 61));
    ReceivedPacket send = t.expect(SEND_ONLY, 0).carrying(t.far.bytes(0, 61));
    requireEqual("the P_Key", Bth.DEFAULT_PKEY, send.packet().bth().pkey());
    acknowledge(t, 0, 1);
  }

  @RuleDescription("A long SEND is cut at the path MTU into FIRST, MIDDLE and LAST.")
  static void sendSegments(RuleTrial t) throws IOException {
    grantCredits(t);
    byte[] data = t.far.bytes(0, 3 * MTU);
    t.far.post(work(Kind.SEND, 1, data.length));
    t.expectMessage(1, data, SEND_FIRST, SEND_MIDDLE, SEND_LAST);
    acknowledge(t, 3, 1);
  }

  @RuleDescription("Only the last packet of a solicited SEND has the solicited bit.")
  static void solicited(RuleTrial t) throws IOException {
    grantCredits(t);
    t.far.post(work(Kind.SEND, 1, MTU + 8).with(TesterField.FLAGS, TesterFlag.SOLICITED));
    require(!t.expect(SEND_FIRST, 1).packet().bth().solicited(), "no bit in FIRST", "it set");
    require(t.expect(SEND_LAST, 2).packet().bth().solicited(), "the bit in LAST", "it clear");
  }

  @RuleDescription("A WRITE's first packet has the address, the key and the whole length.")
  static void write(RuleTrial t) throws IOException {
    byte[] data = t.far.bytes(0, MTU + 7);
    t.far.post(work(Kind.WRITE, 1, data.length));
    requireReth(t.expect(WRITE_FIRST, 0).carrying(part(data, 0)), 0, data.length);
    t.expect(WRITE_LAST, 1).carrying(part(data, 1));
    acknowledge(t, 1, 1);
  }

  @RuleDescription("Immediate data travels in the last packet, in network order.")
  static void immediate(RuleTrial t) throws IOException {
    grantCredits(t);
    t.far.post(work(Kind.WRITE_WITH_IMMEDIATE, 1, MTU + 8).with(TesterField.IMMEDIATE, IMMEDIATE));
    t.expect(WRITE_FIRST, 1);
    ImmDt immediate = t.expect(WRITE_LAST_WITH_IMMEDIATE, 2).packet().immDt();
    requireEqual("the immediate data", IMMEDIATE, immediate.data());
  }

  @RuleDescription("A READ takes a PSN for each response, and stores what they carry.")
  static void read(RuleTrial t) throws IOException {
    byte[] data = t.data(2 * MTU + 9);
    t.far.post(work(Kind.READ, 1, data.length));
    requireReth(t.expect(READ_REQUEST, 0), 0, data.length);
    t.transmitMessage(data, READ_RESPONSE_FIRST, READ_RESPONSE_MIDDLE, READ_RESPONSE_LAST);
    t.far.completes(1);
    t.far.holds(0, data);
    t.far.post(work(Kind.WRITE, 2, 16));
    t.expect(WRITE_ONLY, 3);
  }

  @RuleDescription("An atomic carries its operands in network order, and stores the old value.")
  static void atomic(RuleTrial t) throws IOException {
    t.far.askOptional(
        work(Kind.COMPARE_AND_SWAP, 1, 8)
            .with(TesterField.COMPARE, 3)
            .with(TesterField.SWAP_OR_ADD, 5));
    AtomicEth request = t.expect(COMPARE_SWAP, 0).packet().atomicEth();
    requireEqual("the address", REMOTE_ADDRESS, request.address());
    requireEqual("the value to compare", 3, request.compare());
    requireEqual("the value to swap", 5, request.swapOrAdd());
    // The same in either byte order, since the host's is not known.
    t.transmit(
        t.packet(ATOMIC_ACKNOWLEDGE, 0, EMPTY)
            .with(packet -> packet.atomicAckEth().set(0x0102_0304_0403_0201L)));
    t.far.completes(1);
    t.far.holds(0, new byte[] {1, 2, 3, 4, 4, 3, 2, 1});
  }

  @RuleDescription("The PSN after 2^24 - 1 is 0, and its ACK covers both.")
  static void psnWrap(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.SQ_PSN, Psn.MASK));
    writes(t, 2);
    acknowledge(t, 1, 0);
    t.far.completes(1);
  }

  @RuleDescription("A request completes only when its last packet is acknowledged.")
  static void completion(RuleTrial t) throws IOException {
    t.far.post(work(Kind.WRITE, 1, 2 * MTU));
    t.expect(WRITE_FIRST, 0);
    t.expect(WRITE_LAST, 1);
    t.transmit(t.ack(0));
    t.far.completesNothing();
    acknowledge(t, 1, 1);
  }

  @RuleDescription("One ACK completes all before it, in order, and only signalled requests show.")
  static void coalescedAck(RuleTrial t) throws IOException {
    t.far.post(
        work(Kind.WRITE, 0, 16),
        work(Kind.WRITE, 1, 16).with(TesterField.FLAGS, TesterFlag.UNSIGNALLED),
        work(Kind.WRITE, 2, 16));
    for (int psn = 0; psn < 3; psn++) {
      t.expect(WRITE_ONLY, psn);
    }
    acknowledge(t, 2, 0);
    t.far.completes(2);
  }

  @RuleDescription("No more READs are outstanding than max_rd_atomic.")
  static void maxRdAtomic(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.MAX_RD_ATOMIC, 2));
    t.far.post(work(Kind.READ, 0, 16), work(Kind.READ, 1, 16), work(Kind.READ, 2, 16));
    t.expect(READ_REQUEST, 0);
    t.expect(READ_REQUEST, 1);
    t.expectSilence("while two READs are outstanding");
    t.transmit(t.packet(READ_RESPONSE_ONLY, 0, t.data(16)));
    t.expect(READ_REQUEST, 2);
  }

  @RuleDescription("A fenced request waits for earlier READs, and so sends what they stored.")
  static void fence(RuleTrial t) throws IOException {
    byte[] data = t.data(16);
    t.far.post(
        work(Kind.READ, 0, 16), work(Kind.WRITE, 1, 16).with(TesterField.FLAGS, TesterFlag.FENCED));
    t.expect(READ_REQUEST, 0);
    t.expectSilence("before the READ is answered");
    t.transmit(t.packet(READ_RESPONSE_ONLY, 0, data));
    t.expect(WRITE_ONLY, 1).carrying(data);
  }

  @RuleDescription("A request with a bad local key sends nothing, and ends in a protection error.")
  static void localKey(RuleTrial t) throws IOException {
    t.far.post(work(Kind.WRITE, 1, 16).with(TesterField.FLAGS, TesterFlag.BAD_LKEY));
    t.far.completes(1, CompletionStatus.LOCAL_PROTECTION_ERROR);
    t.expectSilence("for it");
  }
}
