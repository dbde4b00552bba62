package io.verbena.interop;

import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static io.verbena.verbs.CompletionStatus.FLUSHED;
import static io.verbena.verbs.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.verbena.verbs.CompletionStatus.RNR_RETRY_EXCEEDED;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static io.verbena.verbs.QueuePairState.ERROR;
import static io.verbena.verbs.QueuePairState.RTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.Peer;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.interop.testbed.VerbenaPeerProcess;
import io.verbena.verbs.Counter;
import io.verbena.verbs.SendRequest.Kind;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each end understands the other's refusals. */
@AgainstRxe
class ErrorPathTest {
  private static final int UNUSED_PORT = 7999;
  private static final int INVALID_SERVICE_ID = 8;

  private Peers peers;

  @BeforeEach
  void start(RxeTestbed testbed) {
    peers = testbed.peers(LinkVariant.EPOLL_IPV4);
  }

  @AfterEach
  void stop() {
    if (peers != null) {
      peers.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aBadKeyFailsBothQueuePairsAndTouchesNoMemory(Direction direction) {
    for (Kind kind : List.of(Kind.WRITE, Kind.READ, Kind.FETCH_AND_ADD, Kind.COMPARE_AND_SWAP)) {
      QpPair pair = peers.connect(direction, ConnectionAttributes.DEFAULT);
      Qp requester = pair.requester();
      PeerMemory local = requester.peer().register(8).storeWord(1);
      PeerMemory remote = pair.responder().peer().register(8).storeWord(2);
      PeerRequest good = PeerRequest.of(kind, local, remote).withOperands(2, 3);
      PeerRequest bad =
          PeerRequest.of(kind, local, remote.withRkey(remote.rkey() ^ 1)).withOperands(2, 3);

      requester.expect(requester.post(bad), REMOTE_ACCESS_ERROR);
      awaitError(requester);
      awaitError(pair.responder());
      requester.expect(requester.post(good), FLUSHED);
      assertThat(local.fetchWord()).as("the requester's word after %s", kind).isEqualTo(1);
      assertThat(remote.fetchWord()).as("the responder's word after %s", kind).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSendWaitsOutRnrNaksUntilAReceiveIsPosted(Direction direction) {
    QpPair pair = peers.connect(direction, ConnectionAttributes.DEFAULT);
    byte[] message = new byte[3 * ConnectionAttributes.MTU];
    new Random(1).nextBytes(message);
    PeerMemory source = pair.requester().peer().register(message.length).store(message);
    PeerMemory target = pair.responder().peer().register(message.length);
    long before = rnrNaksReceived(direction);

    long send = pair.requester().post(PeerRequest.of(Kind.SEND, source, target));
    // More than any finite rnr_retry allows.
    await().atMost(Peer.PATIENCE).until(() -> rnrNaksReceived(direction) > before + 8);
    long receive = pair.responder().postReceive(target);

    pair.requester().expect(send, SUCCESS);
    assertThat(pair.responder().expect(receive, SUCCESS).length()).isEqualTo(message.length);
    assertThat(target.fetch()).isEqualTo(message);
  }

  @ParameterizedTest
  @EnumSource
  void aSendFailsWhenItsRnrRetriesRunOut(Direction direction) {
    QpPair pair = peers.connect(direction, ConnectionAttributes.DEFAULT.withRnrRetry(2));
    Qp requester = pair.requester();
    PeerMemory source = requester.peer().register(8);

    requester.expect(requester.post(PeerRequest.of(Kind.SEND, source, source)), RNR_RETRY_EXCEEDED);

    awaitError(requester);
    assertThat(pair.responder().state()).isEqualTo(RTS);
    Counter naks = direction == VERBENA_TO_RXE ? Counter.RNR_NAKS_RECEIVED : Counter.RNR_NAKS_SENT;
    assertThat(peers.verbena().counter(naks)).as("one try and two retries").isEqualTo(3);
  }

  @Test
  void connectingToAPortWhereLinuxDoesNotListenIsRejected() {
    String address = peers.rxe().address();
    VerbenaPeerProcess.Rejection rejection = peers.verbena().expectRejection(address, UNUSED_PORT);
    assertThat(rejection.reason()).isEqualTo(INVALID_SERVICE_ID);
    assertThat(rejection.message()).contains(address, Integer.toString(UNUSED_PORT));
  }

  @Test
  void rpingToAPortWhereVerbenaDoesNotListenIsRejected() {
    peers.verbena().listen(UNUSED_PORT + 1);
    String rping = "rping -c -C 1 -a " + peers.verbena().address() + " -p " + UNUSED_PORT;
    ProcessResult outcome = peers.rxe().start(rping).awaitEnd();
    assertThat(outcome.output()).contains("RDMA_CM_EVENT_REJECTED, error " + INVALID_SERVICE_ID);
    assertThat(outcome.status()).isPositive();
  }

  private long rnrNaksReceived(Direction direction) {
    return direction == VERBENA_TO_RXE
        ? peers.verbena().counter(Counter.RNR_NAKS_RECEIVED)
        : peers.rxe().counter("rcvd_rnr_err");
  }

  private static void awaitError(Qp qp) {
    await(qp.peer() + " in ERROR").atMost(Peer.PATIENCE).until(() -> qp.state() == ERROR);
  }
}
