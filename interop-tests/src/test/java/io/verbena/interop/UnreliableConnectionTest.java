package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.interop.testbed.Direction.RXE_TO_VERBENA;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.BridgeLoss;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** UC, between Verbena and pyverbs on rxe. */
@AgainstRxe
class UnreliableConnectionTest {
  @ParameterizedTest
  @CsvSource({
    "IO_URING_IPV4, VERBENA_TO_RXE",
    "IO_URING_IPV4, RXE_TO_VERBENA",
    "EPOLL_IPV6, VERBENA_TO_RXE",
    "EPOLL_IPV6, RXE_TO_VERBENA"
  })
  void sendsAndWritesMoveEveryByte(LinkVariant link, Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      QpPair pair = peers.connect(QueuePairType.UC, direction, ConnectionAttributes.DEFAULT);
      // Nothing paces UC, so the longest message must fit the queues on its way.
      new TransferVerifier(pair).moveEachWay(0, 1, MTU - 1, MTU, MTU + 1, 64 * MTU + 3);
      Counter acknowledgements =
          direction == VERBENA_TO_RXE ? Counter.PACKETS_RECEIVED : Counter.PACKETS_SENT;
      // Only the two rounds of three MADs that probe for trains go against the messages.
      assertThat(peers.verbena().counter(acknowledgements)).isLessThanOrEqualTo(6);
    }
  }

  @Test
  void aMessageFromRxeWithAGapIsDroppedAndTheNextTakesItsReceive(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4);
        BridgeLoss loss =
            testbed.loseFirst(Opcode.of(TransportService.UC, Operation.SEND_MIDDLE))) {
      QpPair pair = peers.connect(QueuePairType.UC, RXE_TO_VERBENA, ConnectionAttributes.DEFAULT);
      PeerMemory target = peers.verbena().register(4 * MTU);
      long receive = pair.responder().postReceive(target);
      for (int size : new int[] {4 * MTU, 3 * MTU}) {
        PeerMemory source = peers.rxe().register(size).store(Payloads.of(size));
        pair.requester().expect(pair.requester().post(PeerRequest.send(source)), SUCCESS);
      }

      assertThat(pair.responder().expect(receive, SUCCESS).length()).isEqualTo(3 * MTU);
      assertThat(target.slice(0, 3 * MTU).fetch()).isEqualTo(Payloads.of(3 * MTU));
      assertThat(loss.dropped(RXE_TO_VERBENA)).isOne();
    }
  }
}
