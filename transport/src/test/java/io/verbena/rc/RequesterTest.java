package io.verbena.rc;

import static io.verbena.packet.header.Operation.READ_RESPONSE_FIRST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_LAST;
import static io.verbena.packet.header.Operation.READ_RESPONSE_MIDDLE;
import static io.verbena.packet.header.Operation.READ_RESPONSE_ONLY;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a peer sees of the requester, and what the program sees of the peer's answers. */
class RequesterTest extends RcBench {
  private static final int UNCOUNTED = 31;

  private long ids;

  private Packet response(int psn, int syndrome) {
    Packet packet = packet(Operation.ACKNOWLEDGE, psn, 0);
    packet.aeth().set(syndrome, 0);
    return packet;
  }

  private Packet ack(int psn) {
    return response(psn, UNCOUNTED);
  }

  private SendRequest send(int length) {
    return end.request(0, length).id(++ids);
  }

  private SendRequest write(int length) {
    return send(length).write(0x1000, 0x42);
  }

  private SendRequest read(int length) {
    return send(length).read(0x1000, 0x42);
  }

  private void post(SendRequest... requests) {
    end.qp.postSend(requests, requests.length);
  }

  @Test
  void aMessageIsCutAtTheMtuAndOnlyItsEndAsksForAnAck() {
    connect();
    post(send(2 * MTU + 1).writeWithImmediate(0x1000, 0x42, 7).solicited(true));
    assertThat(peer.take())
        .extracting(
            p ->
                "%s %d %b %b"
                    .formatted(
                        p.operation(),
                        p.payloadLength(),
                        p.bth().ackRequest(),
                        p.bth().solicited()))
        .containsExactly(
            "WRITE_FIRST 256 false false",
            "WRITE_MIDDLE 256 false false",
            "WRITE_LAST_WITH_IMMEDIATE 1 true true");
  }

  @Test
  void oneAckCompletesAllBeforeItAndOnlySignalledOnesShow() throws Exception {
    connect();
    post(write(1), write(1).signalled(false), write(1), write(1));
    peer.send(ack(102));
    assertThat(completions()).containsExactly("1 SUCCESS", "3 SUCCESS");
  }

  @Test
  void theWindowBoundsWhatIsOutstanding() throws Exception {
    end.settings.logWindow = 2;
    connect();
    post(write(10 * MTU));
    assertThat(peer.take()).hasSize(4).last().matches(packet -> packet.bth().ackRequest());
    peer.send(ack(101));
    assertThat(peer.heard()).containsExactly("WRITE_MIDDLE 104", "WRITE_MIDDLE 105");
  }

  @Test
  void aSequenceNakAcknowledgesWhatCameBeforeAndGoesBackOnce() throws Exception {
    connect();
    post(write(1), write(2 * MTU));
    peer.take();
    peer.send(response(102, AethSyndrome.NAK_PSN_SEQUENCE));
    peer.send(response(102, AethSyndrome.NAK_PSN_SEQUENCE));
    assertThat(peer.heard()).containsExactly("WRITE_LAST 102");
    assertThat(completions()).containsExactly("1 SUCCESS");
    assertThat(peer.device.counter(Counter.RETRANSMITTED_PACKETS)).isEqualTo(1);
  }

  @Test
  void silenceIsRetriedSevenTimesAndThenExplained() throws Exception {
    connect();
    post(write(1).signalled(false), write(1));
    end.receiveInto(3, 0, 1);
    WorkCompletion failed = end.next();
    assertThat(peer.network.now()).isEqualTo(Duration.ofNanos(8 * (4096L << 14)));
    assertThat(peer.take()).hasSize(16);
    assertThat(failed.status()).isEqualTo(CompletionStatus.RETRY_EXCEEDED);
    assertThat(failed.explanation())
        .contains("192.0.2.99 UDP port 4791", "8 tries", "never answered");
    assertThat(completions()).containsExactly("2 FLUSHED", "3 FLUSHED");
  }

  @Test
  void progressRefillsTheRetries() throws Exception {
    end.settings.retryCount = 1;
    connect();
    post(write(3 * MTU));
    for (int psn = 100; psn < 103; psn++) {
      pass(100);
      peer.send(ack(psn));
    }
    assertThat(completions()).containsExactly("1 SUCCESS");
    assertThat(peer.device.counter(Counter.ACK_TIMEOUTS)).isEqualTo(3);
  }

  @Test
  void timeoutZeroWaitsForEver() throws Exception {
    end.settings.timeout = 0;
    connect();
    post(write(1));
    pass(3_600_000);
    assertThat(peer.take()).hasSize(1);
    assertThat(completions()).isEmpty();
  }

  @Test
  void anRnrNakIsWaitedOutAndCounted() throws Exception {
    end.settings.rnrRetry = 1;
    connect();
    post(send(1));
    peer.send(response(100, AethSyndrome.rnrNak(0)));
    pass(655);
    assertThat(peer.take()).hasSize(1);
    pass(1);
    assertThat(peer.heard()).containsExactly("SEND_ONLY 100");
    peer.send(response(100, AethSyndrome.rnrNak(1)));
    assertThat(completions()).containsExactly("1 RNR_RETRY_EXCEEDED");
  }

  @Test
  void rnrRetrySevenMeansForEver() throws Exception {
    connect();
    post(send(1));
    for (int round = 0; round < 50; round++) {
      peer.send(response(100, AethSyndrome.rnrNak(1)));
    }
    peer.send(ack(100));
    assertThat(completions()).containsExactly("1 SUCCESS");
  }

  @Test
  void aSendBeyondThePeersCreditsGoesAloneAndOnePacketAtFirst() throws Exception {
    connect();
    post(send(2 * MTU), send(1), write(1), send(1), send(1));
    assertThat(peer.heard()).containsExactly("SEND_FIRST 100");
    peer.send(response(100, AethSyndrome.ack(1)));
    assertThat(peer.heard()).containsExactly("SEND_LAST 101", "SEND_ONLY 102", "WRITE_ONLY 103");
    peer.send(ack(101));
    assertThat(peer.heard()).containsExactly("SEND_ONLY 104", "SEND_ONLY 105");
  }

  @ParameterizedTest
  @CsvSource({
    "0x61,REMOTE_INVALID_REQUEST",
    "0x62,REMOTE_ACCESS_ERROR",
    "0x63,REMOTE_OPERATION_ERROR",
    "0x64,BAD_RESPONSE",
    "0x40,BAD_RESPONSE"
  })
  void anErrorNakFailsItsRequestEvenUnsignalled(int syndrome, String status) throws Exception {
    connect();
    post(write(1), write(1).signalled(false), write(1));
    peer.send(response(101, syndrome));
    post(write(1));
    assertThat(completions()).containsExactly("1 SUCCESS", "2 " + status, "3 FLUSHED", "4 FLUSHED");
  }

  @Test
  void responsesToNothingAreDroppedAndCounted() throws Exception {
    connect();
    post(write(1));
    peer.send(ack(101), ack(98), response(99, AethSyndrome.NAK_REMOTE_ACCESS));
    assertThat(completions()).isEmpty();
    assertThat(peer.device.counter(Counter.DROPPED_STALE_RESPONSE)).isEqualTo(3);
  }

  @Test
  void anAckBeyondAnUnansweredReadMeansRetry() throws Exception {
    connect();
    post(read(8), write(1));
    peer.take();
    peer.send(ack(101));
    assertThat(completions()).isEmpty();
    assertThat(peer.heard()).containsExactly("READ_REQUEST 100", "WRITE_ONLY 101");
  }

  @Test
  void aLostReadResponseIsAskedForFromWhereItStopped() throws Exception {
    connect();
    post(read(3 * MTU));
    peer.take();
    peer.send(packet(READ_RESPONSE_FIRST, 100, MTU), packet(READ_RESPONSE_LAST, 102, MTU));
    assertThat(peer.take())
        .extracting(p -> List.of((long) p.bth().psn(), p.reth().address(), p.reth().dmaLength()))
        .containsExactly(List.of(101L, 0x1000L + MTU, 2L * MTU));
    peer.send(packet(READ_RESPONSE_FIRST, 101, MTU), packet(READ_RESPONSE_LAST, 102, MTU));
    assertThat(completions()).containsExactly("1 SUCCESS");
    assertThat(end.bytes(MTU, MTU)).isEqualTo(End.noise(MTU, 101));
  }

  @Test
  void aLongReadIsAskedForInChunksThatFitTheWindow() {
    end.settings.logWindow = 3;
    end.settings.reads = 16;
    connect();
    post(read(20 * MTU));
    assertThat(peer.heard())
        .containsExactly(
            "READ_REQUEST 100", "READ_REQUEST 102", "READ_REQUEST 104", "READ_REQUEST 106");
  }

  @Test
  void readsKeepToMaxRdAtomicAndAFenceWaitsForThem() throws Exception {
    end.settings.reads = 2;
    connect();
    post(read(8), read(8), read(8), write(1).fenced(true));
    assertThat(peer.heard()).containsExactly("READ_REQUEST 100", "READ_REQUEST 101");
    peer.send(packet(READ_RESPONSE_ONLY, 100, 8), packet(READ_RESPONSE_ONLY, 101, 8));
    assertThat(peer.heard()).containsExactly("READ_REQUEST 102");
    peer.send(packet(READ_RESPONSE_ONLY, 102, 8));
    assertThat(peer.heard()).containsExactly("WRITE_ONLY 103");
  }

  @ParameterizedTest
  @CsvSource({"READ_RESPONSE_ONLY,12", "READ_RESPONSE_FIRST,8", "ATOMIC_ACKNOWLEDGE,0"})
  void aResponseOfTheWrongShapeIsBadAndWritesNothing(Operation operation, int length)
      throws Exception {
    connect();
    post(read(8));
    peer.send(packet(operation, 100, length));
    assertThat(completions()).containsExactly("1 BAD_RESPONSE");
    assertThat(end.bytes(0, 16)).containsOnly(0);
  }

  @Test
  void aReadResponseToAWriteIsBad() throws Exception {
    connect();
    post(write(2 * MTU));
    peer.send(packet(READ_RESPONSE_MIDDLE, 100, MTU));
    assertThat(completions()).containsExactly("1 BAD_RESPONSE");
  }

  @Test
  void aLocalErrorWaitsItsTurnAndSendsNothing() throws Exception {
    connect();
    post(write(1), write(1).add(0, 8, 0x1234), write(1));
    assertThat(peer.heard()).containsExactly("WRITE_ONLY 100");
    assertThat(completions()).isEmpty();
    peer.send(ack(100));
    assertThat(completions()).containsExactly("1 SUCCESS", "2 LOCAL_PROTECTION_ERROR", "3 FLUSHED");
    assertThat(end.qp.failure().orElseThrow()).contains("key 0x00001234 names no region");
  }

  @Test
  void aRegionClosedBeforeARetryIsALocalError() throws Exception {
    connect();
    post(write(2 * MTU));
    peer.take();
    end.region.close();
    assertThat(end.next().status()).isEqualTo(CompletionStatus.LOCAL_PROTECTION_ERROR);
    assertThat(peer.take()).isEmpty();
  }

  @Test
  void anArenaClosedDuringAReadIsALocalError() throws Exception {
    connect();
    try (Arena arena = Arena.ofShared()) {
      MemoryRegion region = peer.device.defaultDomain().register(arena.allocate(2 * MTU), End.ALL);
      post(read(0).clearEntries().add(region.all()));
    }
    peer.send(packet(READ_RESPONSE_FIRST, 100, MTU));
    assertThat(end.next().explanation()).contains("its arena is closed");
  }

  @Test
  void aReadNeedsLocalWriteAndAResource() throws Exception {
    end.settings.reads = 0;
    connect();
    post(read(8));
    assertThat(completions()).containsExactly("1 LOCAL_QP_OPERATION_ERROR");
    end.qp.modify(QueuePairState.RESET);
    end.settings.reads = 1;
    connect();
    post(
        read(0)
            .clearEntries()
            .add(peer.device.defaultDomain().register(end.region.segment()).all()));
    assertThat(end.next().explanation()).contains("without [LOCAL_WRITE]");
  }

  @Test
  void aMessageAboveTwoGibibytesIsALengthError() {
    connect();
    post(write(1).add(0, 1L << 31, 0));
    assertThat(completions()).containsExactly("1 LOCAL_LENGTH_ERROR");
  }

  @Test
  void inlineDataIsCopiedWhenPosted() throws Exception {
    connect();
    byte[] data = End.noise(MTU + 5, 1);
    post(write(0).inline(MemorySegment.ofArray(data)));
    byte[] tail = Arrays.copyOfRange(data, MTU, MTU + 5);
    Arrays.fill(data, (byte) 0);
    pass(70);
    assertThat(peer.take()).hasSize(4).last().extracting(ScriptedPeer::payloadOf).isEqualTo(tail);
  }
}
