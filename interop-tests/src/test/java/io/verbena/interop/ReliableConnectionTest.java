package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.interop.testbed.Direction.RXE_TO_VERBENA;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.BridgeLoss;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.Counter;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every RC operation, between Verbena and pyverbs on rxe. */
@AgainstRxe
class ReliableConnectionTest {
  private static final int[] SIZES = {0, 1, MTU - 1, MTU, MTU + 1, 1 << 20};

  static Stream<Arguments> everyLinkEachWay() {
    return eachWay(LinkVariant.values());
  }

  /** Loss is slow, so each kind of I/O and each IP version is in it, but not each pairing. */
  static Stream<Arguments> someLinksEachWay() {
    return eachWay(LinkVariant.IO_URING_IPV4, LinkVariant.EPOLL_IPV6, LinkVariant.NIO_IPV4);
  }

  private static Stream<Arguments> eachWay(LinkVariant... links) {
    return Stream.of(links)
        .flatMap(link -> Stream.of(Direction.values()).map(way -> arguments(link, way)));
  }

  @ParameterizedTest
  @MethodSource("everyLinkEachWay")
  void everyOperationMovesEveryByte(LinkVariant link, Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      TransferVerifier transfers =
          new TransferVerifier(peers.connect(direction, ConnectionAttributes.DEFAULT));
      transfers.moveEachWay(SIZES);
      transfers.atomics(4);
      assertThat(peers.verbena().counter(Counter.DROPPED_BAD_ICRC)).isZero();
    }
  }

  @ParameterizedTest
  @MethodSource("someLinksEachWay")
  @Tag("long")
  void everyOperationSurvivesTwoPercentLoss(
      LinkVariant link, Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link);
        BridgeLoss loss = testbed.lose(2)) {
      boolean ours = direction == VERBENA_TO_RXE;
      String rxeCounter = ours ? "out_of_seq_request" : "rcvd_seq_err";
      long before = peers.rxe().counter(rxeCounter);

      TransferVerifier transfers =
          new TransferVerifier(peers.connect(direction, ConnectionAttributes.DEFAULT));
      transfers.moveEachWay(SIZES);
      transfers.atomics(50);

      assertThat(loss.dropped(VERBENA_TO_RXE)).as("lost on the way to rxe").isPositive();
      assertThat(loss.dropped(RXE_TO_VERBENA)).as("lost on the way from rxe").isPositive();
      assertThat(peers.rxe().counter(rxeCounter)).as(rxeCounter).isGreaterThan(before);
      Counter naks = ours ? Counter.SEQUENCE_NAKS_RECEIVED : Counter.SEQUENCE_NAKS_SENT;
      assertThat(peers.verbena().counter(naks)).as(naks.name()).isPositive();
      assertThat(peers.verbena().counter(Counter.RETRANSMITTED_PACKETS)).isPositive();
      assertThat(peers.verbena().counter(Counter.DROPPED_BAD_ICRC)).isZero();
    }
  }
}
