package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.DEFAULT;
import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.interop.testbed.Direction.RXE_TO_VERBENA;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.Host;
import io.verbena.interop.testbed.IpVersion;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RunningProgram;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the path to rxe does not carry is found out, with no option set. */
@AgainstRxe
class WireDiscoveryTest {
  private static final String FALLBACK = "Packets to 192.0.2.2 go one by one";
  private static final int LONG = 200 * MTU;
  private static final int PERFTEST_PORT = 18515;

  @ParameterizedTest
  @CsvSource({"VERBENA_TO_RXE, WRITE", "RXE_TO_VERBENA, READ"})
  void dataArrivesThoughTrainsGetOtherIds(Direction direction, Kind kind, RxeTestbed testbed) {
    try (var _ = testbed.fixIpv4Ids();
        Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      new TransferVerifier(peers.connect(direction, DEFAULT)).move(kind, LONG);

      RunningProgram.patiently()
          .untilAsserted(
              () -> assertThat(peers.verbena().caveats()).contains(FALLBACK, "IPv4 IDs"));
    }
  }

  @Test
  void anUnreliableConnectionFindsOutToo(RxeTestbed testbed) {
    try (var _ = testbed.fixIpv4Ids();
        Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      QpPair pair = peers.connect(QueuePairType.UC, VERBENA_TO_RXE, DEFAULT);
      RunningProgram.patiently().until(() -> peers.verbena().caveats().contains(FALLBACK));

      new TransferVerifier(pair).move(Kind.SEND, 8 * MTU);
    }
  }

  /** The server of ib_read_bw stays in RTR, and so never asks for extensions. */
  @Test
  void aProgramThatIsOnlyReadFromIsTold(RxeTestbed testbed) {
    String line = "ib_read_bw -F -x 1 -n 20 -s 16384";
    try (var _ = testbed.fixIpv4Ids();
        Host host = testbed.host();
        RxeGuest rxe = testbed.rxe(IpVersion.IPV4)) {
      Host.Program server = host.start(line);
      RunningProgram.patiently().until(() -> host.listensOnTcp(PERFTEST_PORT));
      ProcessResult client = rxe.start(line + " " + host.address()).awaitEnd();

      assertThat(client.status()).as(client.output()).isZero();
      assertThat(server.awaitEnd().output()).containsOnlyOnce("verbena: " + FALLBACK);
    }
  }

  @Test
  void aCleanPathKeepsItsTrains(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      new TransferVerifier(peers.connect(VERBENA_TO_RXE, DEFAULT)).move(Kind.WRITE, LONG);
      new TransferVerifier(peers.connect(RXE_TO_VERBENA, DEFAULT)).move(Kind.READ, LONG);

      assertThat(peers.verbena().caveats()).doesNotContain("one by one");
    }
  }

  @Test
  void aPathMtuAboveTheLinksServesSmallMessagesAndExplainsLargerOnes(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      QpPair ours = peers.connect(VERBENA_TO_RXE, DEFAULT.withMtu(4096));
      QpPair theirs = peers.connect(RXE_TO_VERBENA, DEFAULT.withMtu(4096));
      new TransferVerifier(ours).moveEachWay(1, MTU);
      new TransferVerifier(theirs).moveEachWay(1, MTU);

      Qp verbena = ours.requester();
      long write =
          verbena.post(
              PeerRequest.of(
                  Kind.WRITE, peers.verbena().register(4096), peers.rxe().register(4096)));
      assertThat(
              verbena
                  .expect(write, CompletionStatus.LOCAL_LENGTH_ERROR)
                  .fields()
                  .text("explanation"))
          .contains(
              "a WRITE of 4096 bytes", "the route carries 1024", "Use path_mtu 1024 at both ends");

      Qp rxe = theirs.requester();
      long read =
          rxe.post(
              PeerRequest.of(
                  Kind.READ, peers.rxe().register(4096), peers.verbena().register(4096)));
      rxe.expect(read, CompletionStatus.REMOTE_INVALID_REQUEST);
      assertThat(peers.verbena().counter(Counter.SEND_ERRORS)).isZero();
    }
  }
}
