package io.verbena.interop;

import static io.verbena.interop.ReceivedDatagram.HEADER;
import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Destination;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerCompletion;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** IPv4 multicast, against librdmacm's own mckey and against pyverbs. rxe has no IPv6 groups. */
@AgainstRxe
class MulticastTest {
  private static final String GROUP = "239.1.1.1";
  private static final ConnectionAttributes MARKED =
      ConnectionAttributes.DEFAULT.withIpHeader(0x68, 33);
  private static final int COUNT = 10;
  private static final int SIZE = 301;

  @Test
  void verbenaGetsAllThatMckeySends(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      Qp member = peers.verbena().openDatagrams();
      peers.verbena().attach(member, GROUP);
      PeerMemory inbox = peers.verbena().register(HEADER + MTU);
      List<Long> receives = new ArrayList<>();
      for (int i = 0; i < COUNT; i++) {
        receives.add(member.postReceive(inbox));
      }

      assertSucceeds(peers.rxe().start(mckey(peers) + " -s"));

      for (long receive : receives) {
        PeerCompletion received = member.expect(receive, SUCCESS);
        assertThat(received.length()).isEqualTo(HEADER + SIZE);
        assertThat(received.immediate()).hasValue(received.sourceQueuePairNumber());
      }
    }
  }

  @Test
  void mckeyGetsAllThatVerbenaSends(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      Qp sender = peers.verbena().openDatagrams();
      PeerRequest send = PeerRequest.send(peers.verbena().register(SIZE));
      RxeGuest.Program receiver = peers.rxe().start(mckey(peers));
      receiver.awaitOutput("joined");

      for (int i = 0; i < COUNT; i++) {
        sender.expect(sender.postDatagram(send, Destination.group(GROUP), MARKED), SUCCESS);
      }

      assertSucceeds(receiver);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"IO_URING_IPV4", "EPOLL_IPV4"})
  void eachVerbenaMemberGetsOneCopyOfEachDatagramFromRxe(LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      List<Qp> members = List.of(peers.verbena().openDatagrams(), peers.verbena().openDatagrams());
      members.forEach(member -> peers.verbena().attach(member, GROUP));
      Qp sender = peers.rxe().openDatagrams();
      int[] sizes = {1, SIZE, MTU};
      // All are posted first, so that a second copy would take the next one's place.
      record Expected(Qp member, long receive, PeerMemory inbox, int size) {}
      List<Expected> expected = new ArrayList<>();
      for (Qp member : members) {
        for (int size : sizes) {
          PeerMemory inbox = peers.verbena().register(HEADER + size);
          expected.add(new Expected(member, member.postReceive(inbox), inbox, size));
        }
      }

      for (int size : sizes) {
        PeerRequest send = PeerRequest.send(peers.rxe().register(size).store(Payloads.of(size)));
        sender.expect(sender.postDatagram(send, Destination.group(GROUP), MARKED), SUCCESS);
      }

      for (Expected copy : expected) {
        assertThat(copy.member().expect(copy.receive(), SUCCESS).length())
            .isEqualTo(HEADER + copy.size());
        var datagram = new ReceivedDatagram(copy.inbox().fetch(), false);
        datagram.assertHeader(peers.rxe().address(), GROUP, MARKED);
        assertThat(datagram.payload()).isEqualTo(Payloads.of(copy.size()));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"IO_URING_IPV4", "EPOLL_IPV4"})
  void anRxeMemberGetsVerbenasBytes(LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      RxeGuest.Member member = peers.rxe().join(GROUP, HEADER + MTU);
      Qp sender = peers.verbena().openDatagrams();
      PeerRequest send = PeerRequest.send(peers.verbena().register(SIZE).store(Payloads.of(SIZE)));

      sender.expect(sender.postDatagram(send, Destination.group(GROUP), MARKED), SUCCESS);

      var datagram = new ReceivedDatagram(member.awaitDatagram(), false);
      datagram.assertHeader(peers.verbena().address(), GROUP, MARKED);
      assertThat(datagram.payload()).isEqualTo(Payloads.of(SIZE));
    }
  }

  private static void assertSucceeds(RxeGuest.Program mckey) {
    ProcessResult outcome = mckey.awaitEnd();
    assertThat(outcome.output()).contains("data transfers complete");
    assertThat(outcome.status()).as(outcome.output()).isZero();
  }

  /** It destroys its queue pair without waiting for its sends, so rxe must get the CPU first. */
  private static String mckey(Peers peers) {
    return "chrt --idle 0 stdbuf -oL mckey -m %s -b %s -C %d -S %d"
        .formatted(GROUP, peers.rxe().address(), COUNT, SIZE);
  }
}
