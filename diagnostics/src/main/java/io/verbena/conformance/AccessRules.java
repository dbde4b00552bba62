package io.verbena.conformance;

import static io.verbena.conformance.RuleTrial.EMPTY;
import static io.verbena.conformance.RuleTrial.MTU;
import static io.verbena.conformance.RuleTrial.part;
import static io.verbena.conformance.control.TesterConnection.EXPOSED_BYTES;
import static io.verbena.packet.header.AethSyndrome.NAK_INVALID_REQUEST;
import static io.verbena.packet.header.AethSyndrome.NAK_REMOTE_ACCESS;
import static io.verbena.packet.header.Operation.SEND_ONLY_WITH_INVALIDATE;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.verbs.Access.BIND_WINDOW;
import static io.verbena.verbs.Access.LOCAL_WRITE;
import static io.verbena.verbs.Access.REMOTE_READ;
import static io.verbena.verbs.Access.REMOTE_WRITE;

import io.verbena.conformance.control.TesterCommand;
import io.verbena.conformance.control.TesterField;
import io.verbena.conformance.control.TesterFlag;
import io.verbena.conformance.control.TesterMessage;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;
import java.io.IOException;

/**
 * Rules that check that a reliable responder guards its memory. Each refusal also has to leave
 * every byte alone.
 */
final class AccessRules {
  private AccessRules() {}

  /** The region's index with another tag, so that it cannot be the key of any other region. */
  static int wrongKey(RuleTrial t) {
    return t.key() ^ 0x55;
  }

  private static void refused(RuleTrial t, int psn, OutgoingPacket request) throws IOException {
    t.transmit(request);
    t.expectNak(psn, NAK_REMOTE_ACCESS);
    t.far.isOtherwiseUntouched();
  }

  private static OutgoingPacket writeWithKey(RuleTrial t, int psn, int offset, int key) {
    return t.write(psn, offset, t.data(16)).reth(t.address(offset), key, 16);
  }

  @RuleDescription("A WRITE with a wrong key is an access error.")
  static void writeKey(RuleTrial t) throws IOException {
    refused(t, 0, writeWithKey(t, 0, 0, wrongKey(t)));
  }

  @RuleDescription("A READ with a wrong key is an access error.")
  static void readKey(RuleTrial t) throws IOException {
    refused(t, 0, t.read(0, 0, 16).reth(t.address(0), wrongKey(t), 16));
  }

  @RuleDescription("An atomic with a wrong key is an access error.")
  static void atomicKey(RuleTrial t) throws IOException {
    t.openForAtomics();
    refused(
        t, 1, t.fetchAdd(1, 0, 1).with(p -> p.atomicEth().set(t.address(0), wrongKey(t), 1, 0)));
  }

  @RuleDescription("A WRITE that ends one byte past its region is an access error.")
  static void writeBounds(RuleTrial t) throws IOException {
    refused(t, 0, t.write(0, EXPOSED_BYTES - 15, t.data(16)));
  }

  @RuleDescription("A READ that ends one byte past its region is an access error.")
  static void readBounds(RuleTrial t) throws IOException {
    refused(t, 0, t.read(0, EXPOSED_BYTES - 15, 16));
  }

  @RuleDescription("A READ that starts one byte before its region is an access error.")
  static void readBefore(RuleTrial t) throws IOException {
    refused(t, 0, t.read(0, -1, 16));
  }

  @RuleDescription("An atomic on the word after its region is an access error.")
  static void atomicBounds(RuleTrial t) throws IOException {
    t.openForAtomics();
    refused(t, 1, t.fetchAdd(1, EXPOSED_BYTES, 1));
  }

  @RuleDescription("A WRITE needs the region's right.")
  static void writeRight(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.REGION_ACCESS, LOCAL_WRITE, REMOTE_READ));
    refused(t, 0, t.write(0, 0, t.data(16)));
  }

  @RuleDescription("A READ needs the region's right.")
  static void readRight(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE));
    refused(t, 0, t.read(0, 0, 16));
  }

  @RuleDescription("An atomic needs the region's right.")
  static void atomicRight(RuleTrial t) throws IOException {
    t.openForAtomics();
    t.open(t.atomicSetup().with(TesterField.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ));
    refused(t, 0, t.fetchAdd(0, 0, 1));
  }

  @RuleDescription("A WRITE needs the queue pair's right as well.")
  static void queuePairRight(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.QP_ACCESS, REMOTE_READ));
    t.transmit(t.write(0, 0, t.data(16)));
    t.expectNak(0, NAK_INVALID_REQUEST, NAK_REMOTE_ACCESS);
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("A key of another protection domain opens nothing.")
  static void domain(RuleTrial t) throws IOException {
    t.open(t.setup().with(TesterField.FLAGS, TesterFlag.FOREIGN_REGION));
    refused(t, 0, t.write(0, 0, t.data(16)));
  }

  @RuleDescription("The key of a deregistered region opens nothing.")
  static void deregistered(RuleTrial t) throws IOException {
    SequenceRules.writeLands(t, 0, 100);
    t.far.ask(new TesterMessage(TesterCommand.DEREGISTER));
    refused(t, 1, t.write(1, 100, t.data(16)));
  }

  @RuleDescription("A WRITE stops when its region is deregistered between two of its packets.")
  static void deregisteredInMessage(RuleTrial t) throws IOException {
    byte[] data = t.data(2 * MTU);
    t.transmit(t.writeFirst(0, 0, data).ackRequest(true));
    t.expectAck(0);
    t.far.changed(0, part(data, 0)).ask(new TesterMessage(TesterCommand.DEREGISTER));
    refused(t, 1, t.packet(WRITE_LAST, 1, part(data, 1)));
  }

  @RuleDescription("A window opens its own range of the region, and no more.")
  static void window(RuleTrial t) throws IOException {
    int key = openWindow(t);
    refused(t, 1, writeWithKey(t, 1, 2 * MTU - 15, key));
  }

  @RuleDescription("A SEND with invalidate closes a window, and its completion names the key.")
  static void windowInvalidated(RuleTrial t) throws IOException {
    int key = openWindow(t);
    t.far.postReceive(1, 0, MTU);
    t.transmit(t.packet(SEND_ONLY_WITH_INVALIDATE, 1, EMPTY).with(p -> p.ieth().set(key)));
    t.expectAck(1);
    DeviceUnderTest.requireField(t.far.receives(1, 0), TesterField.KEY, key);
    refused(t, 2, writeWithKey(t, 2, MTU, key));
  }

  /** Has a window bound to the second MTU of the region, and writes through it at PSN 0. */
  private static int openWindow(RuleTrial t) throws IOException {
    t.openOptional(t.setup().with(TesterField.REGION_ACCESS, LOCAL_WRITE, BIND_WINDOW));
    int key = t.far.bindWindow(MTU, MTU);
    byte[] data = t.data(16);
    t.transmit(t.write(0, MTU, data).reth(t.address(MTU), key, data.length));
    t.expectAck(0);
    t.far.holds(MTU, data);
    return key;
  }

  @RuleDescription("After an access error, the queue pair is in ERROR and executes nothing.")
  static void stops(RuleTrial t) throws IOException {
    t.far.postReceive(1, 0, MTU);
    writeKey(t);
    t.far.completes(1, CompletionStatus.FLUSHED);
    t.far.isIn(QueuePairState.ERROR);
    t.transmit(t.write(0, 0, t.data(16)), t.write(1, 0, t.data(16)));
    t.far.completesNothing();
    t.far.isOtherwiseUntouched();
  }

  @RuleDescription("The program learns of an access error by an asynchronous event.")
  static void event(RuleTrial t) throws IOException {
    writeKey(t);
    t.far.raises(AsyncEvent.Type.QP_ACCESS_ERROR);
  }
}
