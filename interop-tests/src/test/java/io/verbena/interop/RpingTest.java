package io.verbena.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.peer.Rping;
import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.ProcessResult;
import io.verbena.interop.testbed.RxeGuest;
import io.verbena.interop.testbed.RxeTestbed;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The connection manager and the convenient layer, against librdmacm's own rping. */
@AgainstRxe
class RpingTest {
  private static final int PORT = 7174;
  private static final int PINGS = 20;
  private static final int SIZE = 3 * ConnectionAttributes.MTU + 1;

  @ParameterizedTest
  @EnumSource
  void rpingValidatesWhatAVerbenaServerEchoes(LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      pingVerbena(peers);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aVerbenaClientGetsItsPingsBackFromRping(LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      pingRxe(peers, ConnectionAttributes.DEFAULT);
    }
  }

  static void pingVerbena(Peers peers) {
    peers.verbena().listen(PORT);
    RxeGuest.Program client = peers.rxe().start(rping("-c", peers.verbena().address()));
    assertThat(peers.verbena().serveRping(PORT)).isEqualTo(PINGS);

    ProcessResult outcome = client.awaitEnd();
    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(outcome.output().lines().filter(line -> line.startsWith("ping data: rdma-ping-")))
        .hasSize(PINGS);
  }

  static void pingRxe(Peers peers, ConnectionAttributes tuning) {
    String address = peers.rxe().address();
    RxeGuest.Program server = peers.rxe().startListening(rping("-s", address), PORT);
    assertThat(peers.verbena().rping(address, PORT, PINGS, SIZE, tuning)).isEqualTo(PINGS);

    ProcessResult outcome = server.awaitEnd();
    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(outcome.output())
        .containsSubsequence(
            IntStream.range(0, PINGS).mapToObj(ping -> Rping.text(ping, SIZE) + "\n").toList());
  }

  /** Whole lines, since a thread of rping reports the disconnection while another prints. */
  private static String rping(String role, String address) {
    return "stdbuf -oL rping %s -V -v -a %s -p %d -C %d -S %d"
        .formatted(role, address, PORT, PINGS, SIZE);
  }
}
