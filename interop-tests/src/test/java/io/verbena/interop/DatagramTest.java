package io.verbena.interop;

import static io.verbena.interop.ReceivedDatagram.HEADER;
import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Destination;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerCompletion;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.DatagramService;
import java.util.OptionalInt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** UD, between Verbena and pyverbs on rxe. */
@AgainstRxe
class DatagramTest {
  private static final ConnectionAttributes MARKED =
      ConnectionAttributes.DEFAULT.withIpHeader(0x68, 33);
  private static final int IMMEDIATE = 0x89ABCDEF;

  /** NIO is left out because it does not show a packet's traffic class and hop limit. */
  @ParameterizedTest
  @EnumSource(names = "NIO_IPV4", mode = EnumSource.Mode.EXCLUDE)
  void aDatagramArrivesBehindItsIpHeaderAndItsCompletionLeadsBack(
      LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      Qp ours = peers.verbena().openDatagrams();
      Qp theirs = peers.rxe().openDatagrams();
      for (int size : new int[] {0, 1, 62, MTU}) {
        for (boolean withImmediate : new boolean[] {false, true}) {
          echo(ours, theirs, size, withImmediate);
          echo(theirs, ours, size, withImmediate);
        }
      }
    }
  }

  private static void echo(Qp client, Qp server, int size, boolean withImmediate) {
    byte[] payload = Payloads.of(size);
    PeerMemory source = client.peer().register(MTU).slice(0, size).store(payload);
    PeerMemory inbox = server.peer().register(HEADER + MTU);
    PeerMemory echo = client.peer().register(HEADER + MTU);
    long receive = server.postReceive(inbox);
    long receiveEcho = client.postReceive(echo);

    PeerRequest send =
        withImmediate ? PeerRequest.send(source, IMMEDIATE) : PeerRequest.send(source);
    client.expect(client.postDatagram(send, server.destination(), MARKED), SUCCESS);
    assertThat(server.expect(receive, SUCCESS))
        .returns(HEADER + size, PeerCompletion::length)
        .returns(client.number(), PeerCompletion::sourceQueuePairNumber)
        .returns(
            withImmediate ? OptionalInt.of(IMMEDIATE) : OptionalInt.empty(),
            PeerCompletion::immediate);
    var datagram = new ReceivedDatagram(inbox.slice(0, HEADER + size).fetch(), withImmediate);
    // Linux replaces the hop limit of a unicast path with that of its route.
    ConnectionAttributes sent =
        client.peer() instanceof RxeGuest ? MARKED.withIpHeader(MARKED.trafficClass(), 64) : MARKED;
    datagram.assertHeader(client.peer().address(), server.peer().address(), sent);
    assertThat(datagram.payload()).isEqualTo(payload);

    server.expect(server.postReply(PeerRequest.send(inbox.slice(HEADER, size))), SUCCESS);
    assertThat(client.expect(receiveEcho, SUCCESS))
        .returns(HEADER + size, PeerCompletion::length)
        .returns(server.number(), PeerCompletion::sourceQueuePairNumber);
    assertThat(echo.slice(HEADER, size).fetch()).isEqualTo(payload);
  }

  @ParameterizedTest
  @EnumSource
  void aDatagramWithAWrongQkeyIsDropped(Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.NIO_IPV4)) {
      Qp sender = peers.requester(direction).openDatagrams();
      Qp receiver = peers.responder(direction).openDatagrams();
      PeerMemory source = sender.peer().register(9).store(Payloads.of(9));
      PeerMemory inbox = receiver.peer().register(HEADER + 9);
      long receive = receiver.postReceive(inbox);

      // A key with its top bit set stands for the sender's own, a rule that rxe lacks.
      int right =
          direction == Direction.VERBENA_TO_RXE ? Integer.MIN_VALUE : DatagramService.RDMA_CM_QKEY;
      for (int qkey : new int[] {DatagramService.RDMA_CM_QKEY + 1, right}) {
        Destination to = receiver.destination().withQkey(qkey);
        sender.expect(
            sender.postDatagram(PeerRequest.send(source, qkey), to, ConnectionAttributes.DEFAULT),
            SUCCESS);
      }

      assertThat(receiver.expect(receive, SUCCESS).immediate()).hasValue(right);
      assertThat(inbox.slice(HEADER, 9).fetch()).isEqualTo(Payloads.of(9));
    }
  }
}
