package io.verbena.rc;

import static io.verbena.packet.header.Operation.FETCH_ADD;
import static io.verbena.packet.header.Operation.READ_REQUEST;
import static io.verbena.packet.header.Operation.SEND_FIRST;
import static io.verbena.packet.header.Operation.SEND_LAST;
import static io.verbena.packet.header.Operation.SEND_MIDDLE;
import static io.verbena.packet.header.Operation.SEND_ONLY;
import static io.verbena.packet.header.Operation.WRITE_FIRST;
import static io.verbena.packet.header.Operation.WRITE_LAST;
import static io.verbena.packet.header.Operation.WRITE_LAST_WITH_IMMEDIATE;
import static io.verbena.packet.header.Operation.WRITE_ONLY;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.time.Duration;
import java.util.EnumSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a peer sees of the responder. */
class ResponderTest extends RcBench {
  private Packet rdma(Operation operation, int psn, int payload, long offset, long length) {
    Packet packet = packet(operation, psn, payload);
    packet.reth().set(end.region.address() + offset, end.region.rkey(), length);
    return packet;
  }

  private Packet write(int psn) {
    return rdma(WRITE_ONLY, psn, 8, 0, 8);
  }

  private Packet read(int psn, long offset, long length) {
    return rdma(READ_REQUEST, psn, 0, offset, length);
  }

  private Packet add(int psn, long offset) {
    Packet packet = packet(FETCH_ADD, psn, 0);
    packet.atomicEth().set(end.region.address() + offset, end.region.rkey(), 5, 0);
    return packet;
  }

  private void assertRefused(String nak, AsyncEvent.Type event, String... why) throws Exception {
    assertThat(peer.heard()).last().isEqualTo(nak);
    assertThat(end.qp.state()).isEqualTo(QueuePairState.ERROR);
    AsyncEvent reported = peer.device.nextEvent(Duration.ZERO).orElseThrow();
    assertThat(reported.type()).isEqualTo(event);
    assertThat(reported.queuePair()).contains(end.qp);
    assertThat(reported.explanation()).contains(why);
  }

  private void assertInvalid(int psn, String... why) throws Exception {
    assertRefused("NAK_INVALID " + psn, AsyncEvent.Type.QP_REQUEST_ERROR, why);
  }

  private void assertDenied(int psn, String... why) throws Exception {
    assertRefused("NAK_ACCESS " + psn, AsyncEvent.Type.QP_ACCESS_ERROR, why);
    assertThat(end.bytes(0, end.region.length())).containsOnly(0);
  }

  @Test
  void requestsThatArriveTogetherShareOneAck() throws Exception {
    connect();
    peer.send(write(100), write(101), write(102));
    Packet ack = assertThat(peer.take()).singleElement().actual();
    assertThat(ack.bth().psn()).isEqualTo(102);
    assertThat(ack.aeth().msn()).isEqualTo(3);
    assertThat(ack.bth().destinationQp()).isEqualTo(ScriptedPeer.QPN);
  }

  @Test
  void anAckAdvertisesThePostedReceives() throws Exception {
    connect();
    IntStream.range(0, 8).forEach(id -> end.receiveInto(id, 0, 8));
    peer.send(packet(SEND_ONLY, 100, 8));
    assertThat(peer.take().getFirst().aeth().syndrome()).as("7 round down to 6").isEqualTo(5);
  }

  @Test
  void aGapIsReportedOnce() throws Exception {
    connect();
    peer.send(write(101));
    peer.send(write(102));
    assertThat(peer.heard()).containsExactly("NAK_SEQUENCE 100");
    peer.send(write(100));
    peer.send(write(102));
    assertThat(peer.heard()).containsExactly("ACK 100", "NAK_SEQUENCE 101");
  }

  @Test
  void aGapThatClosesBeforeItsNakLeavesStillAsksForWhatWasDropped() throws Exception {
    connect();
    peer.send(write(101), write(100));
    assertThat(peer.heard()).containsExactly("NAK_SEQUENCE 101");
    peer.send(write(101));
    peer.send(write(103), write(102), write(103));
    assertThat(peer.heard()).containsExactly("ACK 101", "ACK 103");
  }

  @Test
  void psnsWrap() throws Exception {
    end.settings.psn = Psn.MASK;
    connect();
    peer.send(read(Psn.MASK, 0, 2 * MTU), write(1));
    assertThat(peer.heard())
        .containsExactly("READ_RESPONSE_FIRST 16777215", "READ_RESPONSE_LAST 0", "ACK 1");
  }

  @Test
  void aDuplicateIsAcknowledgedAndNotExecuted() throws Exception {
    connect();
    end.receiveInto(1, 8, 8);
    end.receiveInto(2, 8, 8);
    peer.send(packet(SEND_ONLY, 100, 8), write(101));
    end.region.segment().fill((byte) 0);
    peer.send(packet(SEND_ONLY, 100, 8), write(101));
    assertThat(peer.heard()).containsExactly("ACK 101", "ACK 101");
    assertThat(completions()).containsExactly("1 SUCCESS");
    assertThat(end.bytes(0, 16)).containsOnly(0);
  }

  @Test
  void aDuplicateAtomicReturnsTheSavedResult() throws Exception {
    connect();
    peer.send(add(100, 0), add(101, 0));
    peer.send(add(101, 0), add(100, 0));
    assertThat(peer.take())
        .extracting(ack -> ack.bth().psn() + ":" + ack.atomicAckEth().original())
        .containsExactly("100:0", "101:5", "100:0", "101:5");
    assertThat(end.region.segment().get(JAVA_LONG, 0)).isEqualTo(10);
  }

  @Test
  void aRetriedReadGetsItsTailAndLeavesTheExpectedPsn() throws Exception {
    connect();
    end.fill(0, 3 * MTU, 1);
    peer.send(read(100, 0, 2 * MTU + 1));
    assertThat(peer.heard())
        .containsExactly(
            "READ_RESPONSE_FIRST 100", "READ_RESPONSE_MIDDLE 101", "READ_RESPONSE_LAST 102");
    peer.send(read(101, MTU, MTU + 1));
    assertThat(peer.take())
        .extracting(ScriptedPeer::payloadOf)
        .containsExactly(end.bytes(MTU, MTU), end.bytes(2 * MTU, 1));
    peer.send(write(103));
    assertThat(peer.heard()).containsExactly("ACK 103");
  }

  @Test
  void aDuplicateReadCannotReachBeyondItsOriginal() throws Exception {
    connect();
    peer.send(read(100, 0, 8));
    peer.take();
    peer.send(read(100, 0, 9), read(100, 8, 8), read(99, 0, 8), add(100, 0));
    assertThat(peer.heard()).isEmpty();
  }

  @Test
  void aStrayDuplicateOfAReadOfAClosedRegionLeavesTheConnectionUp() throws Exception {
    connect();
    peer.send(read(100, 0, 8));
    end.region.close();
    peer.send(read(100, 0, 8));
    assertThat(peer.heard()).containsExactly("READ_RESPONSE_ONLY 100", "NAK_ACCESS 100");
    assertThat(end.qp.state()).isEqualTo(QueuePairState.RTS);
  }

  @Test
  void emptyReadsAndWritesNeedNoKey() throws Exception {
    connect();
    peer.send(packet(READ_REQUEST, 100, 0), packet(WRITE_ONLY, 101, 0));
    assertThat(peer.heard()).containsExactly("READ_RESPONSE_ONLY 100", "ACK 101");
  }

  @Test
  void aSendWithNoReceiveGetsAnRnrNakAndSilenceForWhatFollows() throws Exception {
    connect();
    peer.send(packet(SEND_FIRST, 100, MTU), packet(SEND_LAST, 101, 1));
    assertThat(peer.take()).singleElement().matches(nak -> nak.aeth().syndrome() == 0x20 + 12);
    end.receiveInto(1, 0, MTU + 1);
    peer.send(packet(SEND_FIRST, 100, MTU), packet(SEND_LAST, 101, 1));
    assertThat(end.nextSuccess().length()).isEqualTo(MTU + 1);
  }

  @Test
  void aWriteWithImmediateUsesAReceiveAtItsEndAndReportsItsWholeLength() throws Exception {
    connect();
    Packet last = packet(WRITE_LAST_WITH_IMMEDIATE, 101, 3);
    last.immDt().set(0xCAFEF00D);
    peer.send(rdma(WRITE_FIRST, 100, MTU, 0, MTU + 3), last);
    assertThat(peer.heard()).containsExactly("RNR 101");
    end.receiveInto(9, 0, 0);
    peer.send(last);
    WorkCompletion completion = end.nextSuccess();
    assertThat(completion.kind()).isEqualTo(WorkCompletion.Kind.RECEIVE_WRITE_WITH_IMMEDIATE);
    assertThat(completion.length()).isEqualTo(MTU + 3);
    assertThat(completion.immediate()).isEqualTo(0xCAFEF00D);
  }

  @Test
  void aSendThatIsTooLongFailsItsReceiveAndFlushesTheRest() throws Exception {
    connect();
    end.receiveInto(1, 0, 7);
    end.receiveInto(2, 0, 8);
    peer.send(packet(SEND_ONLY, 100, 8));
    assertThat(peer.heard()).containsExactly("NAK_INVALID 100");
    assertThat(completions()).containsExactly("1 LOCAL_LENGTH_ERROR", "2 FLUSHED");
    assertThat(end.bytes(0, 8)).containsOnly(0);
  }

  @Test
  void aReceiveOutsideItsRegionIsAnOperationalError() throws Exception {
    connect();
    end.qp.postReceive(
        new ReceiveRequest().id(1).add(end.region.address() - 1, 8, end.region.lkey()));
    peer.send(packet(SEND_ONLY, 100, 8));
    assertThat(peer.heard()).containsExactly("NAK_OPERATIONAL 100");
    assertThat(completions()).containsExactly("1 LOCAL_PROTECTION_ERROR");
  }

  @Test
  void aMiddleWithNoFirstIsInvalid() throws Exception {
    connect();
    peer.send(packet(SEND_MIDDLE, 100, MTU));
    assertInvalid(100, "SEND_MIDDLE came with no FIRST");
  }

  @Test
  void aNewMessageWithinAnotherIsInvalid() throws Exception {
    connect();
    peer.send(rdma(WRITE_FIRST, 100, MTU, 0, 2 * MTU), read(101, 0, 8));
    assertInvalid(101, "READ_REQUEST came within a WRITE");
  }

  @ParameterizedTest
  @CsvSource({"SEND_FIRST,252", "SEND_FIRST,512", "SEND_ONLY,257"})
  void aPayloadThatDoesNotFitThePathMtuIsInvalid(Operation operation, int length) throws Exception {
    connect();
    peer.send(packet(operation, 100, length));
    assertInvalid(100, "path_mtu is 256");
  }

  @ParameterizedTest
  @CsvSource({"256,100", "259,101", "261,101"})
  void aWriteHasToAddUpToItsLength(int claimed, int refusedPsn) throws Exception {
    connect();
    peer.send(rdma(WRITE_FIRST, 100, MTU, 0, claimed), packet(WRITE_LAST, 101, 4));
    assertInvalid(refusedPsn, "its RETH says " + claimed);
    assertThat(end.bytes(MTU, 8)).containsOnly(0);
  }

  @Test
  void aReadAboveTwoGibibytesIsInvalid() throws Exception {
    connect();
    peer.send(read(100, 0, (1L << 31) + 1));
    assertInvalid(100, "above 2 GiB");
  }

  @Test
  void aMisalignedAtomicIsInvalid() throws Exception {
    connect();
    peer.send(add(100, 4));
    assertInvalid(100, "not a multiple of 8");
  }

  @Test
  void tooManyReadsAreInvalidButTheEarlierOnesAreAnswered() throws Exception {
    end.settings.reads = 1;
    connect();
    peer.send(read(100, 0, 8), read(101, 0, 8));
    assertThat(peer.heard()).containsExactly("READ_RESPONSE_ONLY 100", "NAK_INVALID 101");
    assertThat(end.qp.failure().orElseThrow()).contains("max_dest_rd_atomic, which is 1");
  }

  private Packet needing(Access right) {
    return right == Access.REMOTE_WRITE
        ? write(100)
        : right == Access.REMOTE_READ ? read(100, 0, 8) : add(100, 0);
  }

  private static Packet withKey(Packet packet, int key) {
    packet.buffer().putInt(Bth.LENGTH + 8, key);
    return packet;
  }

  @ParameterizedTest
  @EnumSource(names = {"REMOTE_WRITE", "REMOTE_READ", "REMOTE_ATOMIC"})
  void theQueuePairHasToGrantTheRight(Access right) throws Exception {
    end.settings.access = EnumSet.complementOf(EnumSet.of(right));
    connect();
    peer.send(needing(right));
    assertInvalid(100, "qp_access_flags lacks [" + right + "]");
  }

  @ParameterizedTest
  @EnumSource(names = {"REMOTE_WRITE", "REMOTE_READ", "REMOTE_ATOMIC"})
  void theRegionHasToGrantTheRight(Access right) throws Exception {
    connect();
    Access[] others = Stream.of(End.ALL).filter(other -> other != right).toArray(Access[]::new);
    MemoryRegion lesser = peer.device.defaultDomain().register(end.region.segment(), others);
    peer.send(withKey(needing(right), lesser.rkey()));
    assertDenied(100, "without [" + right + "]");
  }

  @ParameterizedTest
  @EnumSource(names = {"REMOTE_WRITE", "REMOTE_READ", "REMOTE_ATOMIC"})
  void aKeyWithTheWrongTagOpensNothing(Access right) throws Exception {
    connect();
    peer.send(withKey(needing(right), end.region.rkey() ^ 1));
    assertDenied(100, "names no region");
  }

  @Test
  void aKeyOfAnotherDomainOpensNothing() throws Exception {
    connect();
    MemoryRegion other =
        peer.device.allocateProtectionDomain().register(end.region.segment(), End.ALL);
    peer.send(withKey(write(100), other.rkey()));
    assertDenied(100, "another protection domain");
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 62 * MTU + 1, Long.MAX_VALUE, Long.MIN_VALUE})
  void aWriteThatLeavesItsRegionChangesNothing(long offset) throws Exception {
    connect();
    peer.send(rdma(WRITE_FIRST, 100, MTU, offset, 2 * MTU));
    assertDenied(100, "outside the region");
  }

  @Test
  void theKeyIsLookedUpAgainForEachPacket() throws Exception {
    connect();
    peer.send(rdma(WRITE_FIRST, 100, MTU, 0, 2 * MTU));
    end.region.close();
    end.region.segment().fill((byte) 0);
    peer.send(packet(WRITE_LAST, 101, MTU));
    assertDenied(101, "its region was closed");
  }

  @Test
  void theFirstRequestInRtrIsAnEvent() throws Exception {
    end.toInit();
    end.toRtr(AddressVector.to(ScriptedPeer.ADDRESS), ScriptedPeer.QPN, 100);
    peer.send(write(100), write(101));
    assertThat(peer.heard()).containsExactly("ACK 101");
    assertThat(peer.device.nextEvent(Duration.ZERO).map(AsyncEvent::type))
        .contains(AsyncEvent.Type.COMMUNICATION_ESTABLISHED);
    assertThat(peer.device.nextEvent(Duration.ZERO)).isEmpty();
  }

  @Test
  void anAckWaitsToRideWithTheReplyOfAProgramThatReplies() throws Exception {
    connect();
    for (int psn = 100; psn < 103; psn++) {
      end.receiveInto(psn, 0, 8);
      peer.inject(peer.seal(packet(SEND_ONLY, psn, 8).buffer().array()));
      end.nextSuccess();
      if (psn < 102) {
        end.qp.postSend(new SendRequest().write(0, 0));
      }
    }
    assertThat(peer.heard())
        .containsExactly("ACK 100", "WRITE_ONLY 100", "WRITE_ONLY 101", "ACK 101");
    end.qp.close();
    assertThat(peer.heard()).as("what is owed at the close").containsExactly("ACK 102");
  }
}
