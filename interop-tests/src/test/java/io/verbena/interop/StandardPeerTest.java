package io.verbena.interop;

import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.SendRequest.Kind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Linux has none of Verbena's extensions, and asking it does no harm. */
@AgainstRxe
class StandardPeerTest {
  @ParameterizedTest
  @EnumSource(names = {"IO_URING_IPV4", "EPOLL_IPV6"})
  void aMaskedAtomicIsRefusedAndTheConnectionLives(LinkVariant link, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      QpPair pair = peers.connect(VERBENA_TO_RXE, ConnectionAttributes.DEFAULT);
      PeerMemory word = peers.rxe().register(8).storeWord(5);
      PeerRequest add =
          PeerRequest.of(Kind.MASKED_FETCH_AND_ADD, peers.verbena().register(8), word);

      assertThat(peers.verbena().extensions(pair.requester())).isZero();
      assertThat(peers.verbena().expectRefusal(pair.requester(), add.withOperands(0, 1)))
          .contains("MASKED_FETCH_AND_ADD", "only Verbena has", "answered as a standard peer");

      new TransferVerifier(pair).atomics(1);
      assertThat(word.fetchWord()).isEqualTo(5);
    }
  }
}
