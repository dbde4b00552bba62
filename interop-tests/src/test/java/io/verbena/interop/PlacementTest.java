package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.interop.testbed.Direction.RXE_TO_VERBENA;
import static io.verbena.interop.testbed.Direction.VERBENA_TO_RXE;
import static io.verbena.verbs.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.verbena.verbs.CompletionStatus.RETRY_EXCEEDED;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerCompletion;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.SendRequest.Kind;
import io.verbena.verbs.SendRequest.Placement;
import io.verbena.verbs.WorkCompletion;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** ATOMIC WRITE and FLUSH, between Verbena and rxe. */
@AgainstRxe
class PlacementTest {
  private static final int SIZE = 5 * MTU + 3;

  @ParameterizedTest
  @EnumSource
  void anAtomicWriteStoresItsWordAndNoOther(Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      QpPair pair = peers.connect(direction, ConnectionAttributes.DEFAULT);
      Qp requester = pair.requester();
      PeerMemory region = pair.responder().peer().register(24).store(Payloads.of(24));
      PeerMemory word = region.slice(8, 8);

      for (long value : new long[] {0x0123_4567_89AB_CDEFL, 0, -2}) {
        PeerCompletion done = requester.expect(requester.postAtomicWrite(word, value), SUCCESS);
        assertThat(done.kind()).isEqualTo(WorkCompletion.Kind.ATOMIC_WRITE);
        assertThat(word.fetchWord()).isEqualTo(value);
      }
      // Both ends must have counted the same PSNs.
      new TransferVerifier(pair).moveEachWay(MTU + 1);

      requester.expect(
          requester.postAtomicWrite(word.withRkey(word.rkey() ^ 1), 5), REMOTE_ACCESS_ERROR);
      assertThat(word.fetchWord()).isEqualTo(-2);
      assertThat(region.fetch())
          .startsWith(Arrays.copyOf(Payloads.of(24), 8))
          .endsWith(Arrays.copyOfRange(Payloads.of(24), 16, 24));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "IO_URING_IPV4, VERBENA_TO_RXE",
    "IO_URING_IPV4, RXE_TO_VERBENA",
    "EPOLL_IPV6, VERBENA_TO_RXE",
    "EPOLL_IPV6, RXE_TO_VERBENA"
  })
  void plainMemoryIsFlushedForVisibilityButNotForPersistence(
      LinkVariant link, Direction direction, RxeTestbed testbed) {
    try (Peers peers = testbed.peers(link)) {
      QpPair pair = peers.connect(direction, ConnectionAttributes.DEFAULT);
      Qp requester = pair.requester();
      PeerMemory region = pair.responder().peer().register(2 * SIZE);
      if (direction == VERBENA_TO_RXE) {
        peers.verbena().useRxeFlushIcrc(requester);
      }

      writeAndFlush(pair, region, Placement.GLOBAL_VISIBILITY);

      requester.expect(
          requester.postFlush(region, Placement.PERSISTENCE, false), REMOTE_ACCESS_ERROR);
    }
  }

  /**
   * Not the other way: rxe grants persistence only on persistent memory, and the guest has none.
   */
  @Test
  void rxeFlushesAMappedFileForPersistence(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      QpPair pair = peers.connect(RXE_TO_VERBENA, ConnectionAttributes.DEFAULT);
      writeAndFlush(pair, peers.verbena().registerFile(2 * SIZE), Placement.PERSISTENCE);
    }
  }

  /** This fails once Linux is mended, and the attribute's advice must then name the versions. */
  @Test
  void rxeIgnoresAFlushWithTheStandardIcrcAndTheErrorSaysWhatToDo(RxeTestbed testbed) {
    try (Peers peers = testbed.peers(LinkVariant.EPOLL_IPV4)) {
      Qp requester = peers.connect(VERBENA_TO_RXE, ConnectionAttributes.DEFAULT).requester();
      long flush =
          requester.postFlush(peers.rxe().register(SIZE), Placement.GLOBAL_VISIBILITY, false);
      assertThat(requester.expect(flush, RETRY_EXCEEDED).fields().text("explanation"))
          .contains("RXE_FLUSH_ICRC");
    }
  }

  /** One half is flushed as a range, and the other with the whole region. */
  private static void writeAndFlush(QpPair pair, PeerMemory region, Placement placement) {
    Qp requester = pair.requester();
    PeerMemory source = requester.peer().register(SIZE).store(Payloads.of(SIZE));
    for (boolean wholeRegion : new boolean[] {false, true}) {
      PeerMemory range = region.slice(wholeRegion ? 0 : SIZE, SIZE);
      long write = requester.post(PeerRequest.of(Kind.WRITE, source, range));
      long flush = requester.postFlush(range, placement, wholeRegion);

      requester.expect(write, SUCCESS);
      assertThat(requester.expect(flush, SUCCESS).kind()).isEqualTo(WorkCompletion.Kind.FLUSH);
      assertThat(range.fetch()).isEqualTo(Payloads.of(SIZE));
    }
    // A FLUSH takes one PSN however long its range, and both ends must have counted so.
    new TransferVerifier(pair).moveEachWay(MTU + 1);
  }
}
