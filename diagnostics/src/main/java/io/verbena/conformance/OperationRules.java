package io.verbena.conformance;

import static io.verbena.conformance.RuleTrial.EMPTY;
import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.conformance.RuleTrial.check;
import static io.verbena.conformance.RuleTrial.part;
import static io.verbena.packet.header.Operation.ATOMIC_WRITE;
import static io.verbena.packet.header.Operation.COMPARE_SWAP;
import static io.verbena.packet.header.Operation.FLUSH;
import static io.verbena.packet.header.Operation.READ_RESPONSE_FIRST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_LAST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_MIDDLE;
import static io.verbena.packet.header.Operation.READ_RESPONSE_ONLY;
import static io.verbena.packet.header.Operation.SEND_FIRST;
import static io.verbena.packet.header.Operation.SEND_LAST;
import static io.verbena.packet.header.Operation.SEND_MIDDLE;
import static io.verbena.packet.header.Operation.SEND_ONLY_WITH_IMMEDIATE;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Operation.WRITE_LAST_WITH_IMMEDIATE;
import static io.verbena.packet.header.Operation.WRITE_MIDDLE;
import static io.verbena.verbs.Access.FLUSH_GLOBAL;
import static io.verbena.verbs.Access.LOCAL_WRITE;
import static io.verbena.verbs.Access.REMOTE_WRITE;

import io.verbena.conformance.control.TesterConnection;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterFlag;
import io.verbena.conformance.control.TesterMessage;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;

/** Rules that check that a reliable responder executes sound requests. */
final class OperationRules {
  static final int IMMEDIATE = 0x0102_0304;

  private OperationRules() {}

  @RuleDescription("A SEND fills a receive, completes it, and is acknowledged.")
  static void send(RuleTrial t) throws IOException {
    deliver(t, 0, 0, t.data(64));
  }

  /** Posts a receive at an offset, and sends it a message. */
  private static void deliver(RuleTrial t, int psn, int offset, byte[] data) throws IOException {
    t.far.postReceive(psn, offset, MTU);
    t.transmit(t.send(psn, data));
    t.expectAck(psn);
    t.far.receives(psn, data.length);
    t.far.holds(offset, data);
  }

  @RuleDescription("An empty SEND completes a receive.")
  static void sendEmpty(RuleTrial t) throws IOException {
    deliver(t, 0, 0, EMPTY);
  }

  @RuleDescription("The pad of a payload is neither stored nor counted.")
  static void sendPadded(RuleTrial t) throws IOException {
    for (int psn = 0; psn < 3; psn++) {
      deliver(t, psn, 100 * (psn + 1), t.data(psn + 1));
    }
  }

  @RuleDescription("SEND FIRST, MIDDLE and LAST make one message.")
  static void sendSegments(RuleTrial t) throws IOException {
    byte[] data = t.data(2 * MTU + 100);
    t.far.postReceive(1, 0, 3 * MTU);
    t.transmitMessage(data, SEND_FIRST, SEND_MIDDLE, SEND_LAST);
    t.expectAck(2);
    t.far.receives(1, data.length);
    t.far.holds(0, data);
  }

  @RuleDescription("The immediate data of a SEND reaches the completion.")
  static void sendImmediate(RuleTrial t) throws IOException {
    byte[] data = t.data(16);
    t.far.postReceive(1, 0, MTU);
    t.transmit(t.packet(SEND_ONLY_WITH_IMMEDIATE, 0, data).immediate(IMMEDIATE));
    t.expectAck(0);
    DeviceUnderTest.requireField(t.far.receives(1, data.length), TesterField.IMMEDIATE, IMMEDIATE);
    t.far.holds(0, data);
  }

  @RuleDescription("SENDs take receives in the order in which those were posted.")
  static void sendOrder(RuleTrial t) throws IOException {
    for (int id = 0; id < 3; id++) {
      t.far.postReceive(id, (3 - id) * MTU, MTU);
    }
    for (int psn = 0; psn < 3; psn++) {
      byte[] data = t.data(40 + 4 * psn);
      t.transmit(t.send(psn, data));
      t.far.changed((3 - psn) * MTU, data).receives(psn, data.length);
    }
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("SENDs take the receives of a shared queue, in order.")
  static void sendShared(RuleTrial t) throws IOException {
    t.openOptional(t.setup().with(TesterField.FLAGS, TesterFlag.SHARED_RECEIVES));
    sendOrder(t);
  }

  @RuleDescription("A WRITE stores its bytes at its address, and uses no receive.")
  static void write(RuleTrial t) throws IOException {
    byte[] data = t.data(61);
    t.far.postReceive(1, MTU, MTU);
    t.transmit(t.write(0, 13, data));
    t.expectAck(0);
    t.far.holds(13, data);
    t.transmit(t.send(1, t.data(8)));
    t.far.receives(1, 8);
  }

  @RuleDescription("WRITE FIRST, MIDDLE and LAST store one run of bytes, up to the region's last.")
  static void writeSegments(RuleTrial t) throws IOException {
    byte[] data = t.data(2 * MTU + 1);
    int offset = TesterConnection.EXPOSED_BYTES - data.length;
    t.transmit(
        t.writeFirst(0, offset, data),
        t.packet(WRITE_MIDDLE, 1, part(data, 1)),
        t.packet(WRITE_LAST, 2, part(data, 2)));
    t.expectAck(2);
    t.far.holds(offset, data);
  }

  @RuleDescription("A WRITE with immediate uses a receive, which reports the whole length.")
  static void writeImmediate(RuleTrial t) throws IOException {
    byte[] data = t.data(MTU + 40);
    t.far.postReceive(1, 4 * MTU, 8);
    t.transmit(
        t.writeFirst(0, 0, data),
        t.packet(WRITE_LAST_WITH_IMMEDIATE, 1, part(data, 1)).immediate(IMMEDIATE));
    t.expectAck(1);
    TesterMessage done =
        t.far.receives(1, WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE, data.length);
    DeviceUnderTest.requireField(done, TesterField.IMMEDIATE, IMMEDIATE);
    t.far.holds(0, data);
  }

  @RuleDescription("An empty WRITE needs no key or address.")
  static void writeEmpty(RuleTrial t) throws IOException {
    t.transmit(t.write(0, 0, EMPTY).reth(1, AccessRules.wrongKey(t), 0));
    t.expectAck(0);
  }

  @RuleDescription("A READ of up to an MTU is answered by one READ RESPONSE ONLY.")
  static void read(RuleTrial t) throws IOException {
    t.transmit(t.read(0, 21, 99));
    t.expect(READ_RESPONSE_ONLY, 0).carrying(t.far.bytes(21, 99));
    t.transmit(t.read(1, 0, MTU));
    t.expect(READ_RESPONSE_ONLY, 1).carrying(t.far.bytes(0, MTU));
  }

  @RuleDescription("A long READ is answered by FIRST, MIDDLE and LAST, and takes a PSN for each.")
  static void readSegments(RuleTrial t) throws IOException {
    readThreePackets(t);
    t.transmit(t.write(3, 0, t.data(8)));
    t.expectAck(3);
  }

  static byte[] readThreePackets(RuleTrial t) throws IOException {
    byte[] data = t.far.bytes(0, 2 * MTU + 30);
    t.transmit(t.read(0, 0, data.length));
    t.expectMessage(0, data, READ_RESPONSE_FIRST, READ_RESPONSE_MIDDLE, READ_RESPONSE_LAST);
    return data;
  }

  @RuleDescription("An empty READ needs no key or address, and gets an empty response.")
  static void readEmpty(RuleTrial t) throws IOException {
    t.transmit(t.read(0, 0, 0).reth(1, AccessRules.wrongKey(t), 0));
    t.expect(READ_RESPONSE_ONLY, 0).carrying(EMPTY);
  }

  @RuleDescription("A READ sees the WRITE before it.")
  static void readAfterWrite(RuleTrial t) throws IOException {
    byte[] data = t.data(200);
    t.transmit(t.write(0, 64, data).ackRequest(false), t.read(1, 64, data.length));
    t.expect(READ_RESPONSE_ONLY, 1).carrying(data);
  }

  @RuleDescription("Fetch-and-add returns the old value, and adds modulo 2^64.")
  static void fetchAdd(RuleTrial t) throws IOException {
    t.openForAtomics();
    t.transmit(t.fetchAdd(1, 0, -2));
    t.expectOriginal(1, 0);
    t.transmit(t.fetchAdd(2, 0, 7));
    t.expectOriginal(2, -2);
    t.transmit(t.fetchAdd(3, 0, 0));
    t.expectOriginal(3, 5);
  }

  @RuleDescription("Compare-and-swap returns the old value, and swaps if it is equal.")
  static void compareSwap(RuleTrial t) throws IOException {
    compareAndSwap(t, 0, 0x0102_0304_0506_0708L);
  }

  @RuleDescription("Compare-and-swap changes nothing if even the top bit differs.")
  static void compareSwapUnequal(RuleTrial t) throws IOException {
    compareAndSwap(t, Long.MIN_VALUE, 0);
  }

  private static void compareAndSwap(RuleTrial t, long compare, long result) throws IOException {
    t.openForAtomics();
    t.transmit(
        t.packet(COMPARE_SWAP, 1, EMPTY)
            .with(p -> p.atomicEth().set(t.address(0), t.key(), 0x0102_0304_0506_0708L, compare)));
    t.expectOriginal(1, 0);
    t.transmit(t.fetchAdd(2, 0, 0));
    t.expectOriginal(2, result);
  }

  @RuleDescription("An ATOMIC WRITE stores 8 bytes, and is answered by an empty READ response.")
  static void atomicWrite(RuleTrial t) throws IOException {
    t.openOptional(t.atomicSetup());
    byte[] word = t.data(8);
    t.transmit(t.packet(ATOMIC_WRITE, 0, word).reth(t.address(64), t.key(), 8));
    check(t.supported(0, "an ATOMIC WRITE"), READ_RESPONSE_ONLY, 0).carrying(EMPTY);
    t.far.holds(64, word);
  }

  @RuleDescription("A FLUSH is answered by an empty READ response.")
  static void flush(RuleTrial t) throws IOException {
    t.openOptional(
        t.setup()
            .with(TesterField.QP_ACCESS, REMOTE_WRITE, FLUSH_GLOBAL)
            .with(TesterField.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE, FLUSH_GLOBAL));
    t.transmit(
        t.packet(FLUSH, 0, EMPTY).reth(t.address(0), t.key(), 64).with(p -> p.feth().set(0, 1)));
    check(t.supported(0, "a FLUSH"), READ_RESPONSE_ONLY, 0).carrying(EMPTY);
  }
}
