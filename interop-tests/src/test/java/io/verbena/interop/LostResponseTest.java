package io.verbena.interop;

import static io.verbena.interop.testbed.Direction.RXE_TO_VERBENA;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.BridgeLoss;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.TransportService;
import io.verbena.verbs.SendRequest.Kind;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A request whose response is lost is sent again, and answered again: too rare to leave to chance.
 */
@AgainstRxe
class LostResponseTest {
  private RxeTestbed testbed;

  @BeforeEach
  void use(RxeTestbed shared) {
    testbed = shared;
  }

  @ParameterizedTest
  @EnumSource
  void aSendIsAcknowledgedAgain(Direction direction) {
    losing(Operation.ACKNOWLEDGE, direction, transfers -> transfers.move(Kind.SEND, 1));
  }

  @ParameterizedTest
  @EnumSource
  void anAtomicIsNotExecutedAgain(Direction direction) {
    losing(Operation.ATOMIC_ACKNOWLEDGE, direction, transfers -> transfers.atomics(1));
  }

  @ParameterizedTest
  @EnumSource
  void theTailOfAReadIsSentAgain(Direction direction) {
    int size = 3 * ConnectionAttributes.MTU + 1;
    losing(Operation.READ_RESPONSE_LAST, direction, transfers -> transfers.move(Kind.READ, size));
  }

  /** rxe records the key of an empty READ as 0, and ignores a repeat that has any other. */
  @ParameterizedTest
  @EnumSource
  void anEmptyReadIsAnsweredAgain(Direction direction) {
    losing(Operation.READ_RESPONSE_ONLY, direction, transfers -> transfers.move(Kind.READ, 0));
  }

  private void losing(Operation response, Direction direction, Consumer<TransferVerifier> work) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4);
        BridgeLoss loss = testbed.loseFirst(Opcode.of(TransportService.RC, response))) {
      work.accept(new TransferVerifier(peers.connect(direction, ConnectionAttributes.DEFAULT)));
      Direction back = direction == VERBENA_TO_RXE ? RXE_TO_VERBENA : VERBENA_TO_RXE;
      assertThat(loss.dropped(back)).isEqualTo(1);
    }
  }
}
