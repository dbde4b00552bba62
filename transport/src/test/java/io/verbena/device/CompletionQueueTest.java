package io.verbena.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.testing.Simulated;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.WorkCompletion;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CompletionQueueTest extends Simulated {
  private final End a = new End(near, 8);
  private final End b = new End(far, 8);

  private void deliver(int id, boolean solicited) throws InterruptedException {
    b.receiveInto(id, 0, 8);
    a.qp.postSend(a.request(0, 8).solicited(solicited));
    settle();
  }

  @BeforeEach
  void connect() {
    End.connect(a, b);
  }

  @Test
  void resizingKeepsWhatIsQueuedInOrder() throws Exception {
    b.cq.resize(2);
    deliver(1, false);
    deliver(2, false);
    b.next();
    deliver(3, false);
    assertInvalid(() -> b.cq.resize(1), "entries is 1");
    b.cq.resize(3);
    deliver(4, false);
    assertThat(List.of(b.next().id(), b.next().id(), b.next().id())).containsExactly(2L, 3L, 4L);
    assertThat(b.cq.capacity()).isEqualTo(3);
  }

  @Test
  void onlyASolicitedReceiveOrAnErrorEndsASolicitedWait() throws Exception {
    deliver(1, false);
    assertThat(b.cq.awaitSolicited(Duration.ofSeconds(1))).isFalse();
    deliver(2, true);
    assertThat(b.cq.awaitSolicited(Duration.ofSeconds(1))).isTrue();
    assertThat(b.cq.poll(WorkCompletion.array(4))).isEqualTo(2);
    b.receiveInto(3, 0, 8);
    assertThat(b.cq.awaitSolicited(Duration.ofSeconds(1))).isFalse();
    b.qp.modify(QueuePairState.ERROR);
    assertThat(b.cq.awaitSolicited(Duration.ZERO)).isTrue();
  }

  @Test
  void aTimestampIsWhenTheRequestCompletedAndNotWhenItWasPolled() throws Exception {
    network.sleep(Duration.ofSeconds(1));
    deliver(1, false);
    assertThat(b.next().timestampNanos()).isEqualTo(1_000_005_000);
    assertThat(a.next().timestampNanos()).isEqualTo(1_000_010_000);
    assertThat(far.clockNanos()).isEqualTo(1_001_000_000);
  }
}
