package io.verbena.conformance;

import static io.verbena.conformance.Trial.EMPTY;
import static io.verbena.conformance.Trial.MTU;
import static io.verbena.conformance.Trial.part;
import static io.verbena.conformance.control.Control.EXPOSED_BYTES;
import static io.verbena.packet.header.Operation.SEND_ONLY_WITH_INVALIDATE;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Syndrome.NAK_INVALID_REQUEST;
import static io.verbena.packet.header.Syndrome.NAK_REMOTE_ACCESS;
import static io.verbena.verbs.Access.BIND_WINDOW;
import static io.verbena.verbs.Access.LOCAL_WRITE;
import static io.verbena.verbs.Access.REMOTE_READ;
import static io.verbena.verbs.Access.REMOTE_WRITE;

import io.verbena.conformance.control.Field;
import io.verbena.conformance.control.Flag;
import io.verbena.conformance.control.Message;
import io.verbena.conformance.control.Verb;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;
import java.io.IOException;

/** A reliable responder guards its memory. Each refusal also has to leave every byte alone. */
final class AccessRules {
  private AccessRules() {}

  /** The region's index with another tag, so that it cannot be the key of any other region. */
  static int wrongKey(Trial t) {
    return t.key() ^ 0x55;
  }

  private static void refused(Trial t, int psn, Draft request) throws IOException {
    t.transmit(request);
    t.expectNak(psn, NAK_REMOTE_ACCESS);
    t.far.isOtherwiseUntouched();
  }

  private static Draft writeWithKey(Trial t, int psn, int offset, int key) {
    return t.write(psn, offset, t.data(16)).reth(t.address(offset), key, 16);
  }

  @Checks("A WRITE with a wrong key is an access error.")
  static void writeKey(Trial t) throws IOException {
    t.open();
    refused(t, 0, writeWithKey(t, 0, 0, wrongKey(t)));
  }

  @Checks("A READ with a wrong key is an access error.")
  static void readKey(Trial t) throws IOException {
    t.open();
    refused(t, 0, t.read(0, 0, 16).reth(t.address(0), wrongKey(t), 16));
  }

  @Checks("An atomic with a wrong key is an access error.")
  static void atomicKey(Trial t) throws IOException {
    t.openForAtomics();
    refused(
        t, 1, t.fetchAdd(1, 0, 1).with(p -> p.atomicEth().set(t.address(0), wrongKey(t), 1, 0)));
  }

  @Checks("A WRITE that ends one byte past its region is an access error.")
  static void writeBounds(Trial t) throws IOException {
    t.open();
    refused(t, 0, t.write(0, EXPOSED_BYTES - 15, t.data(16)));
  }

  @Checks("A READ that ends one byte past its region is an access error.")
  static void readBounds(Trial t) throws IOException {
    t.open();
    refused(t, 0, t.read(0, EXPOSED_BYTES - 15, 16));
  }

  @Checks("A READ that starts one byte before its region is an access error.")
  static void readBefore(Trial t) throws IOException {
    t.open();
    refused(t, 0, t.read(0, -1, 16));
  }

  @Checks("An atomic on the word after its region is an access error.")
  static void atomicBounds(Trial t) throws IOException {
    t.openForAtomics();
    refused(t, 1, t.fetchAdd(1, EXPOSED_BYTES, 1));
  }

  @Checks("A WRITE needs the region's right.")
  static void writeRight(Trial t) throws IOException {
    t.open(t.setup().with(Field.REGION_ACCESS, LOCAL_WRITE, REMOTE_READ));
    refused(t, 0, t.write(0, 0, t.data(16)));
  }

  @Checks("A READ needs the region's right.")
  static void readRight(Trial t) throws IOException {
    t.open(t.setup().with(Field.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE));
    refused(t, 0, t.read(0, 0, 16));
  }

  @Checks("An atomic needs the region's right.")
  static void atomicRight(Trial t) throws IOException {
    t.openForAtomics();
    t.open(t.atomicSetup().with(Field.REGION_ACCESS, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ));
    refused(t, 0, t.fetchAdd(0, 0, 1));
  }

  @Checks("A WRITE needs the queue pair's right as well.")
  static void queuePairRight(Trial t) throws IOException {
    t.open(t.setup().with(Field.QP_ACCESS, REMOTE_READ));
    t.transmit(t.write(0, 0, t.data(16)));
    t.expectNak(0, NAK_INVALID_REQUEST, NAK_REMOTE_ACCESS);
    t.far.isOtherwiseUntouched();
  }

  @Checks("A key of another protection domain opens nothing.")
  static void domain(Trial t) throws IOException {
    t.open(t.setup().with(Field.FLAGS, Flag.FOREIGN_REGION));
    refused(t, 0, t.write(0, 0, t.data(16)));
  }

  @Checks("The key of a deregistered region opens nothing.")
  static void deregistered(Trial t) throws IOException {
    t.open();
    SequenceRules.writeLands(t, 0, 100);
    t.far.ask(new Message(Verb.DEREGISTER));
    refused(t, 1, t.write(1, 100, t.data(16)));
  }

  @Checks("A WRITE stops when its region is deregistered between two of its packets.")
  static void deregisteredInMessage(Trial t) throws IOException {
    t.open();
    byte[] data = t.data(2 * MTU);
    t.transmit(t.writeFirst(0, 0, data).ackRequest(true));
    t.expectAck(0);
    t.far.changed(0, part(data, 0)).ask(new Message(Verb.DEREGISTER));
    refused(t, 1, t.packet(WRITE_LAST, 1, part(data, 1)));
  }

  @Checks("A window opens its own range of the region, and no more.")
  static void window(Trial t) throws IOException {
    int key = openWindow(t);
    refused(t, 1, writeWithKey(t, 1, 2 * MTU - 15, key));
  }

  @Checks("A SEND with invalidate closes a window, and its completion names the key.")
  static void windowInvalidated(Trial t) throws IOException {
    int key = openWindow(t);
    t.far.postReceive(1, 0, MTU);
    t.transmit(t.packet(SEND_ONLY_WITH_INVALIDATE, 1, EMPTY).with(p -> p.ieth().set(key)));
    t.expectAck(1);
    FarSide.requireField(t.far.receives(1, 0), Field.KEY, key);
    refused(t, 2, writeWithKey(t, 2, MTU, key));
  }

  /** Has a window bound to the second MTU of the region, and writes through it at PSN 0. */
  private static int openWindow(Trial t) throws IOException {
    t.openOptional(t.setup().with(Field.REGION_ACCESS, LOCAL_WRITE, BIND_WINDOW));
    int key = t.far.bindWindow(MTU, MTU);
    byte[] data = t.data(16);
    t.transmit(t.write(0, MTU, data).reth(t.address(MTU), key, data.length));
    t.expectAck(0);
    t.far.holds(MTU, data);
    return key;
  }

  @Checks("After an access error, the queue pair is in ERROR and executes nothing.")
  static void stops(Trial t) throws IOException {
    t.open();
    t.far.postReceive(1, 0, MTU);
    writeKeyRefused(t);
    t.far.completes(1, CompletionStatus.FLUSHED);
    t.far.isIn(QueuePairState.ERROR);
    t.transmit(t.write(0, 0, t.data(16)), t.write(1, 0, t.data(16)));
    t.far.completesNothing();
    t.far.isOtherwiseUntouched();
  }

  @Checks("The program learns of an access error by an asynchronous event.")
  static void event(Trial t) throws IOException {
    t.open();
    writeKeyRefused(t);
    t.far.raises(AsyncEvent.Type.QP_ACCESS_ERROR);
  }

  private static void writeKeyRefused(Trial t) throws IOException {
    refused(t, 0, writeWithKey(t, 0, 0, wrongKey(t)));
  }
}
