package io.verbena.uc;

import static io.verbena.packet.header.Operation.SEND_FIRST;
import static io.verbena.packet.header.Operation.SEND_LAST;
import static io.verbena.packet.header.Operation.SEND_MIDDLE;
import static io.verbena.packet.header.Operation.SEND_ONLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import io.verbena.sim.ScriptedPeer;
import io.verbena.testing.End;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UcTest {
  private static final int MTU = 1024;

  private final ScriptedPeer peer = new ScriptedPeer();
  private final End end = new End(peer.device, QueuePairType.UC, 4 * MTU, options -> options);

  @BeforeEach
  void connect() {
    end.connectTo(AddressVector.to(ScriptedPeer.ADDRESS), ScriptedPeer.QPN, 100);
  }

  @AfterEach
  void close() {
    peer.close();
  }

  private Packet packet(Operation operation, int psn, int length) {
    return ScriptedPeer.packet(
        TransportService.UC, operation, end.qp.number(), psn, End.noise(length, psn));
  }

  @Test
  void aMessageWithAGapIsDroppedWholeAndItsReceiveIsUsedAgain() throws Exception {
    end.receiveInto(1, 0, 4 * MTU);
    peer.send(
        packet(SEND_FIRST, 100, MTU), packet(SEND_MIDDLE, 102, MTU), packet(SEND_LAST, 103, 1));
    peer.send(packet(SEND_ONLY, 500, 9));
    WorkCompletion received = end.nextSuccess();
    assertThat(List.of(received.id(), received.length())).containsExactly(1L, 9L);
    assertThat(end.bytes(0, 9)).isEqualTo(End.noise(9, 500));
    assertThat(peer.device.counter(Counter.DROPPED_OUT_OF_SEQUENCE)).isEqualTo(2);
    assertThat(peer.take()).as("answers").isEmpty();
  }

  @Test
  void whatRcWouldRefuseIsDroppedAndCounted() throws Exception {
    peer.send(packet(SEND_ONLY, 100, 8));
    end.receiveInto(1, 0, 4);
    Packet write = packet(Operation.WRITE_ONLY, 103, 8);
    write.reth().set(end.region.address(), end.region.rkey() ^ 1, 8);
    peer.send(
        packet(SEND_ONLY, 101, 8), packet(SEND_FIRST, 102, 8), write, packet(SEND_ONLY, 104, 4));
    assertThat(end.nextSuccess().length()).isEqualTo(4);
    assertThat(
            Stream.of(
                    Counter.DROPPED_NO_RECEIVE,
                    Counter.DROPPED_RECEIVE_TOO_SHORT,
                    Counter.DROPPED_INVALID_REQUEST,
                    Counter.DROPPED_ACCESS_VIOLATION)
                .map(peer.device::counter))
        .containsOnly(1L);
    assertThat(peer.take()).isEmpty();
  }

  @Test
  void aSendCompletesWithNoAckAndAsksForNone() throws Exception {
    end.qp.postSend(end.request(0, MTU + 1));
    end.nextSuccess();
    assertThat(peer.take()).hasSize(2).noneMatch(packet -> packet.bth().ackRequest());
  }

  @Test
  void aSendErrorLeadsToSqeWhereReceivesGoOn() throws Exception {
    end.receiveInto(7, 0, 8);
    end.qp.postSend(new SendRequest[] {end.request(0, 1).add(0, 1, 0), end.request(0, 1)}, 2);
    end.qp.postSend(end.request(0, 1));
    assertThat(List.of(end.next().status(), end.next().status(), end.next().status()))
        .containsExactly(
            CompletionStatus.LOCAL_PROTECTION_ERROR,
            CompletionStatus.FLUSHED,
            CompletionStatus.FLUSHED);
    assertThat(end.qp.state()).isEqualTo(QueuePairState.SQE);
    peer.send(packet(SEND_ONLY, 100, 8));
    assertThat(end.nextSuccess().id()).isEqualTo(7);
    end.qp.modify(QueuePairState.RTS, Attribute.CURRENT_STATE.is(QueuePairState.SQE));
    end.qp.postSend(end.request(0, 1));
    end.nextSuccess();
    assertThat(peer.heard()).containsExactly("SEND_ONLY 100");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void reliableOperationsAreRefused(int which) {
    SendRequest request =
        List.of(
                end.request(0, 8).read(0, 0),
                end.request(0, 8).fetchAndAdd(0, 0, 1),
                end.request(0, 8).sendWithInvalidate(1))
            .get(which);
    assertThatThrownBy(() -> end.qp.postSend(request))
        .hasMessageContaining(request.kind() + ", which UC does not have");
  }
}
