package io.verbena.interop;

import static io.verbena.interop.testbed.ConnectionAttributes.MTU;
import static io.verbena.verbs.CompletionStatus.REMOTE_ACCESS_ERROR;
import static io.verbena.verbs.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.interop.testbed.AgainstRxe;
import io.verbena.interop.testbed.ConnectionAttributes;
import io.verbena.interop.testbed.Direction;
import io.verbena.interop.testbed.LinkVariant;
import io.verbena.interop.testbed.PeerCompletion;
import io.verbena.interop.testbed.PeerMemory;
import io.verbena.interop.testbed.PeerRequest;
import io.verbena.interop.testbed.PeerWindow;
import io.verbena.interop.testbed.Peers;
import io.verbena.interop.testbed.Qp;
import io.verbena.interop.testbed.QpPair;
import io.verbena.interop.testbed.RxeTestbed;
import io.verbena.verbs.MemoryWindow;
import io.verbena.verbs.SendRequest.Kind;
import io.verbena.verbs.WorkCompletion;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A window of the responder opens its range, and refuses once it has been taken back. */
@AgainstRxe
class MemoryWindowTest {
  private static final int MARGIN = 61;
  private static final int SIZE = 3 * MTU + 1;

  private Peers peers;
  private Qp user;
  private Qp owner;
  private PeerWindow window;
  private PeerMemory region;
  private PeerMemory opened;

  @BeforeEach
  void start(RxeTestbed testbed) {
    peers = testbed.peers(LinkVariant.EPOLL_IPV4);
  }

  @AfterEach
  void stop() {
    if (peers != null) {
      peers.close();
    }
  }

  @ParameterizedTest
  @EnumSource
  void aType1WindowEndsWithAnEmptyBind(Direction direction) {
    bindAndUse(direction, MemoryWindow.Type.TYPE_1);
    owner.bind(window, region.slice(0, 0));
    assertRefuses();
  }

  @ParameterizedTest
  @EnumSource
  void aType2WindowEndsWithALocalInvalidate(Direction direction) {
    bindAndUse(direction, MemoryWindow.Type.TYPE_2);
    long invalidate = owner.post(PeerRequest.of(Kind.LOCAL_INVALIDATE, opened, opened));
    assertThat(owner.expect(invalidate, SUCCESS).kind())
        .isEqualTo(WorkCompletion.Kind.LOCAL_INVALIDATE);
    assertRefuses();
  }

  /** The key travels in the last packet, which has another opcode if it is the only one. */
  @ParameterizedTest
  @CsvSource({
    "VERBENA_TO_RXE, 5",
    "VERBENA_TO_RXE, 2050",
    "RXE_TO_VERBENA, 5",
    "RXE_TO_VERBENA, 2050"
  })
  void aType2WindowEndsWithASendWithInvalidate(Direction direction, int size) {
    bindAndUse(direction, MemoryWindow.Type.TYPE_2);
    PeerMemory source = user.peer().register(size).store(Payloads.of(size));
    PeerMemory inbox = owner.peer().register(size);
    long receive = owner.postReceive(inbox);

    user.expect(user.post(PeerRequest.of(Kind.SEND_WITH_INVALIDATE, source, opened)), SUCCESS);

    assertThat(owner.expect(receive, SUCCESS))
        .returns(size, PeerCompletion::length)
        .returns(OptionalInt.of(opened.rkey()), PeerCompletion::invalidatedKey)
        .returns(OptionalInt.empty(), PeerCompletion::immediate);
    assertThat(inbox.fetch()).isEqualTo(Payloads.of(size));
    assertRefuses();
  }

  private void bindAndUse(Direction direction, MemoryWindow.Type type) {
    QpPair pair = peers.connect(direction, ConnectionAttributes.DEFAULT);
    user = pair.requester();
    owner = pair.responder();
    window = owner.peer().allocateWindow(type);
    region = owner.peer().register(MARGIN + SIZE + MARGIN);
    opened = owner.bind(window, region.slice(MARGIN, SIZE));
    assertThat(opened.rkey()).isNotEqualTo(region.rkey());

    PeerMemory source = user.peer().register(SIZE).store(Payloads.of(SIZE));
    PeerMemory copy = user.peer().register(SIZE);
    user.expect(user.post(PeerRequest.of(Kind.WRITE, source, opened)), SUCCESS);
    user.expect(user.post(PeerRequest.of(Kind.READ, copy, opened)), SUCCESS);
    assertHoldsTheFirstWrite();
    assertThat(copy.fetch()).isEqualTo(Payloads.of(SIZE));
  }

  private void assertRefuses() {
    PeerMemory zeros = user.peer().register(8);
    user.expect(user.post(PeerRequest.of(Kind.WRITE, zeros, opened)), REMOTE_ACCESS_ERROR);
    assertHoldsTheFirstWrite();
  }

  private void assertHoldsTheFirstWrite() {
    ByteBuffer expected = ByteBuffer.allocate(region.length()).put(MARGIN, Payloads.of(SIZE));
    assertThat(region.fetch()).isEqualTo(expected.array());
  }
}
