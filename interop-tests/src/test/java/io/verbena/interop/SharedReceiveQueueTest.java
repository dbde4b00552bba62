package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.Peer;
import io.verbena.interop.testbed.PeerCompletion;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.PeerSharedReceiveQueue;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairType;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A shared receive queue on either end, fed by the other. */
@AgainstRxe
class SharedReceiveQueueTest {
  private static final int ROOM = 8 * MTU;

  @ParameterizedTest
  @EnumSource
  void messagesOfSeveralConnectionsTakeTheReceivesInOrder(Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      PeerSharedReceiveQueue shared = peers.responder(direction).createSharedQueue();
      List<QpPair> pairs =
          List.of(
              connect(peers, direction, shared),
              connect(peers, direction, shared),
              connect(peers, direction, shared));
      int[] sizes = {1, MTU, ROOM, 0, MTU + 1, 3 * MTU - 1, 77};
      PeerMemory inboxes = shared.owner().register(sizes.length * ROOM);
      for (int id = 0; id < sizes.length; id++) {
        shared.postReceive(id, inboxes.slice(id * ROOM, ROOM));
      }

      for (int id = 0; id < sizes.length; id++) {
        QpPair pair = pairs.get(id % pairs.size());
        byte[] message = Payloads.of(sizes[id]);
        PeerMemory source = pair.requester().peer().register(ROOM).store(message);
        pair.requester()
            .expect(pair.requester().post(PeerRequest.send(source.slice(0, sizes[id]))), SUCCESS);

        assertThat(pair.responder().expect(id, SUCCESS))
            .returns(sizes[id], PeerCompletion::length)
            .returns(pair.responder().number(), PeerCompletion::queuePairNumber);
        assertThat(inboxes.slice(id * ROOM, ROOM).fetch()).isEqualTo(Arrays.copyOf(message, ROOM));
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSendToAnEmptyQueueWaitsForAReceive(Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      PeerSharedReceiveQueue shared = peers.responder(direction).createSharedQueue();
      QpPair pair = connect(peers, direction, shared);
      PeerMemory source = pair.requester().peer().register(ROOM).store(Payloads.of(ROOM));
      PeerMemory inbox = shared.owner().register(ROOM);
      Counter naks =
          direction == VERBENA_TO_RXE ? Counter.RNR_NAKS_RECEIVED : Counter.RNR_NAKS_SENT;

      long send = pair.requester().post(PeerRequest.send(source));
      await().atMost(Peer.PATIENCE).until(() -> peers.verbena().counter(naks) > 0);
      shared.postReceive(7, inbox);

      pair.requester().expect(send, SUCCESS);
      pair.responder().expect(7, SUCCESS);
      assertThat(inbox.fetch()).isEqualTo(Payloads.of(ROOM));
    }
  }

  private static QpPair connect(Peers peers, Direction direction, PeerSharedReceiveQueue shared) {
    Qp requester = peers.requester(direction).createQueuePair(QueuePairType.RC);
    return peers.connect(
        requester, shared.createQueuePair(QueuePairType.RC), ConnectionAttributes.DEFAULT);
  }
}
