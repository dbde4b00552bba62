package io.verbena.interop;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.peer.Rping;
import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.Link;
import io.verbena.interop.testbed.Outcome;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.Rxe;
import io.verbena.interop.testbed.Testbed;
import io.verbena.interop.testbed.Tuning;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The connection manager and the convenient layer, against librdmacm's own rping. */
@AgainstRxe
class RpingTest {
  private static final int PORT = 7174;
  private static final int PINGS = 20;
  private static final int SIZE = 3 * Tuning.MTU + 1;

  @ParameterizedTest
  @EnumSource
  void rpingValidatesWhatAVerbenaServerEchoes(Link link, Testbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      pingVerbena(peers);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aVerbenaClientGetsItsPingsBackFromRping(Link link, Testbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      pingRxe(peers, Tuning.DEFAULT);
    }
  }

  static void pingVerbena(Peers peers) {
    peers.verbena().listen(PORT);
    Rxe.Program client = peers.rxe().start(rping("-c", peers.verbena().address()));
    assertThat(peers.verbena().serveRping(PORT)).isEqualTo(PINGS);

    Outcome outcome = client.awaitEnd();
    assertThat(outcome.status()).as(outcome.output()).isZero();
    assertThat(outcome.output().lines().filter(line -> line.startsWith("ping data: rdma-ping-")))
        .hasSize(PINGS);
  }

  static void pingRxe(Peers peers, Tuning tuning) {
    String address = peers.rxe().address();
    Rxe.Program server = peers.rxe().startListening(rping("-s", address), PORT);
    assertThat(peers.verbena().rping(address, PORT, PINGS, SIZE, tuning)).isEqualTo(PINGS);

    Outcome outcome = server.awaitEnd();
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
