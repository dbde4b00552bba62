package io.verbena.interop;

import static io.verbena.interop.ReceivedDatagram.HEADER;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Destination;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.Peer;
import io.verbena.interop.testbed.PeerCompletion;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.DatagramService;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * SIDR, against librdmacm's own udaddy. Its client sends datagrams and its server answers with as
 * many, each with its sender's queue pair number as immediate data.
 */
@AgainstRxe
class UdaddyTest {
  private static final int PORT = 7174;
  private static final int COUNT = 10;
  private static final int SIZE = 301;

  @ParameterizedTest
  @EnumSource(names = {"IO_URING_IPV4", "EPOLL_IPV6"})
  void udaddyFindsAVerbenaServiceAndGetsItsReplies(LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      Qp qp = peers.verbena().openDatagrams();
      PeerMemory inbox = peers.verbena().register(HEADER + SIZE);
      List<Long> receives = postReceives(qp, inbox);
      peers.verbena().listenForLookups(PORT);

      RxeGuest.Program client = peers.rxe().start(udaddy("-s", peers.verbena()));
      assertThat(InetAddress.ofLiteral(peers.verbena().acceptLookup(PORT, qp)))
          .isEqualTo(InetAddress.ofLiteral(peers.rxe().address()));
      for (long receive : receives) {
        PeerCompletion received = qp.expect(receive, SUCCESS);
        assertThat(received.length()).isEqualTo(HEADER + SIZE);
        assertThat(received.immediate()).hasValue(received.sourceQueuePairNumber());
      }
      PeerRequest reply = PeerRequest.send(inbox.slice(HEADER, SIZE), qp.number());
      List<Long> replies = new ArrayList<>();
      for (int i = 0; i < COUNT; i++) {
        replies.add(qp.postReply(reply));
      }
      replies.forEach(id -> qp.expect(id, SUCCESS));

      assertSucceeds(client);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"IO_URING_IPV4", "EPOLL_IPV6"})
  void verbenaFindsUdaddyAndGetsItsBytesBack(LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      Qp qp = peers.verbena().openDatagrams();
      PeerMemory source = peers.verbena().register(SIZE).store(Payloads.of(SIZE));
      PeerMemory inbox = peers.verbena().register(HEADER + SIZE);
      List<Long> receives = postReceives(qp, inbox);
      RxeGuest.Program server = peers.rxe().startListening(udaddy("-b", peers.rxe()), PORT);

      Destination found = peers.verbena().lookUp(peers.rxe().address(), PORT);
      assertThat(found.qkey()).isEqualTo(DatagramService.RDMA_CM_QKEY);
      for (int i = 0; i < COUNT; i++) {
        qp.expect(
            qp.postDatagram(
                PeerRequest.send(source, qp.number()), found, ConnectionAttributes.DEFAULT),
            SUCCESS);
      }
      for (long receive : receives) {
        assertThat(qp.expect(receive, SUCCESS))
            .returns(HEADER + SIZE, PeerCompletion::length)
            .returns(found.queuePairNumber(), PeerCompletion::sourceQueuePairNumber);
      }

      // It sends from the start of the buffer that it received in, so the header comes along.
      var echo = new ReceivedDatagram(inbox.slice(HEADER, SIZE).fetch(), true);
      assertThat(echo.payload()).isEqualTo(Arrays.copyOf(Payloads.of(SIZE), SIZE - HEADER));
      assertSucceeds(server);
    }
  }

  private static List<Long> postReceives(Qp qp, PeerMemory inbox) {
    List<Long> receives = new ArrayList<>();
    for (int i = 0; i < COUNT; i++) {
      receives.add(qp.postReceive(inbox));
    }
    return receives;
  }

  private static void assertSucceeds(RxeGuest.Program udaddy) {
    ProcessResult outcome = udaddy.awaitEnd();
    assertThat(outcome.output()).contains("data transfers complete");
    assertThat(outcome.status()).as(outcome.output()).isZero();
  }

  /** It spins, and the guest has one CPU. */
  private static String udaddy(String role, Peer server) {
    return "chrt --idle 0 udaddy %s %s -C %d -S %d".formatted(role, server.address(), COUNT, SIZE);
  }
}
