package io.verbena.conformance;

import static io.verbena.conformance.Trial.EMPTY;
import static io.verbena.conformance.Trial.MTU;
import static io.verbena.packet.header.Operation.SEND_FIRST;
import static io.verbena.packet.header.Operation.SEND_LAST;
import static io.verbena.packet.header.Operation.SEND_MIDDLE;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Syndrome.NAK_INVALID_REQUEST;
import static io.verbena.packet.header.Syndrome.NAK_REMOTE_ACCESS;
import static io.verbena.packet.header.Syndrome.NAK_REMOTE_OPERATIONAL;

import io.verbena.conformance.control.Field;
import io.verbena.conformance.control.Flag;
import io.verbena.conformance.control.Verb;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.QueuePairState;
import java.io.IOException;

/** A reliable responder refuses requests that make no sense. */
final class InvalidRules {
  private InvalidRules() {}

  @Checks("A SEND that overflows its receive is an invalid request, and a length error there.")
  static void sendTooLong(Trial t) throws IOException {
    t.open();
    t.far.postReceive(1, 0, 32);
    t.transmit(t.send(0, t.data(36)));
    t.expectNak(0, NAK_INVALID_REQUEST);
    t.far.completes(1, CompletionStatus.LOCAL_LENGTH_ERROR);
    t.far.excuse(0, 32);
    t.far.isOtherwiseUntouched();
  }

  @Checks("A receive with a bad key is an operational error, and a protection error there.")
  static void receiveBadKey(Trial t) throws IOException {
    t.open();
    t.far.post(FarSide.span(Verb.POST_RECEIVE, 1, 0, MTU).with(Field.FLAGS, Flag.BAD_LKEY));
    t.transmit(t.send(0, t.data(16)));
    t.expectNak(0, NAK_REMOTE_OPERATIONAL);
    t.far.completes(1, CompletionStatus.LOCAL_PROTECTION_ERROR);
    t.far.isOtherwiseUntouched();
  }

  @Checks("A MIDDLE with no FIRST is an invalid request.")
  static void middleAlone(Trial t) throws IOException {
    openWithReceive(t);
    t.transmit(t.packet(SEND_MIDDLE, 0, t.data(MTU)).ackRequest(true));
    t.expectNak(0, NAK_INVALID_REQUEST);
  }

  @Checks("A new message within another is an invalid request.")
  static void messageInMessage(Trial t) throws IOException {
    openWithReceive(t);
    t.transmit(t.packet(SEND_FIRST, 0, t.data(MTU)), t.send(1, t.data(16)));
    t.expectNak(1, NAK_INVALID_REQUEST);
  }

  @Checks("A SEND that ends as a WRITE is an invalid request.")
  static void mixedMessage(Trial t) throws IOException {
    openWithReceive(t);
    t.transmit(t.packet(SEND_FIRST, 0, t.data(MTU)), t.packet(WRITE_LAST, 1, t.data(16)));
    t.expectNak(1, NAK_INVALID_REQUEST);
  }

  @Checks("A FIRST of less than the path MTU is an invalid request.")
  static void shortFirst(Trial t) throws IOException {
    openWithReceive(t);
    t.transmit(t.packet(SEND_FIRST, 0, t.data(MTU / 2)).ackRequest(true));
    t.expectNak(0, NAK_INVALID_REQUEST);
  }

  @Checks("An empty LAST is an invalid request.")
  static void emptyLast(Trial t) throws IOException {
    openWithReceive(t);
    t.transmit(t.packet(SEND_FIRST, 0, t.data(MTU)), t.packet(SEND_LAST, 1, EMPTY));
    t.expectNak(1, NAK_INVALID_REQUEST);
  }

  @Checks("A payload above the path MTU is an invalid request.")
  static void aboveMtu(Trial t) throws IOException {
    openWithReceive(t);
    t.transmit(t.send(0, t.data(MTU + 4)));
    t.expectNak(0, NAK_INVALID_REQUEST);
  }

  private static void openWithReceive(Trial t) throws IOException {
    t.open();
    t.far.postReceive(1, 0, 4 * MTU);
  }

  @Checks("A WRITE with fewer bytes than its RETH announces is an invalid request.")
  static void writeShort(Trial t) throws IOException {
    t.open();
    t.transmit(t.write(0, 0, t.data(16)).reth(t.address(0), t.key(), 32));
    t.expectNak(0, NAK_INVALID_REQUEST);
  }

  @Checks("A WRITE with more bytes than its RETH announces is invalid, and stores none of those.")
  static void writeLong(Trial t) throws IOException {
    t.open();
    t.transmit(t.write(0, 0, t.data(32)).reth(t.address(0), t.key(), 16));
    t.expectNak(0, NAK_INVALID_REQUEST);
    t.far.excuse(0, 16);
    t.far.isOtherwiseUntouched();
  }

  @Checks("A READ of more than 2^31 bytes is refused.")
  static void readHuge(Trial t) throws IOException {
    t.open();
    t.transmit(t.read(0, 0, (1L << 31) + 4));
    t.expectNak(0, NAK_INVALID_REQUEST, NAK_REMOTE_ACCESS);
  }

  @Checks("An atomic at an address that is no multiple of 8 is an invalid request.")
  static void atomicMisaligned(Trial t) throws IOException {
    t.openForAtomics();
    t.transmit(t.fetchAdd(1, 4, 1));
    t.expectNak(1, NAK_INVALID_REQUEST);
    t.far.isOtherwiseUntouched();
  }

  @Checks("An invalid request puts the queue pair in ERROR, which flushes its receives.")
  static void flushes(Trial t) throws IOException {
    openWithReceive(t);
    t.far.postReceive(2, 0, MTU);
    t.transmit(t.packet(WRITE_LAST, 0, t.data(16)));
    t.expectNak(0, NAK_INVALID_REQUEST);
    t.far.completes(1, CompletionStatus.FLUSHED);
    t.far.completes(2, CompletionStatus.FLUSHED);
    t.far.isIn(QueuePairState.ERROR);
  }
}
