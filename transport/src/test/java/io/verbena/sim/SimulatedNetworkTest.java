package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.testing.End;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SimulatedNetworkTest {
  private final SimulatedNetwork network = new SimulatedNetwork(7);

  @AfterEach
  void close() {
    network.close();
  }

  @Test
  void aRoundTripTakesTwiceTheDelayInVirtualTime() throws Exception {
    End a = new End(network.addDevice(), 8);
    End b = new End(network.addDevice(), 8);
    a.settings.timeout = 0;
    End.connect(a, b);
    network.setFaults(new Faults().delay(Duration.ofHours(1)));
    a.qp.postSend(a.request(0, 8).read(b.region.address(), b.region.rkey()));
    assertThat(a.cq.await(Duration.ofDays(1))).isTrue();
    assertThat(network.now()).isEqualTo(Duration.ofHours(2));
  }

  @Test
  void aDeadlockIsReportedWithItsSeed() throws Exception {
    Listener listener = network.addDevice().listen(1);
    assertThatThrownBy(listener::accept).hasMessageContainingAll("Deadlock", "seed 7");
  }

  @Test
  void aForkedTasksFailureReachesTheMainThread() {
    network.fork(
        () -> {
          throw new IOException("boom");
        });
    assertThatThrownBy(network::join).hasMessageContainingAll("seed 7", "boom");
  }

  @Test
  void closingInterruptsTasksThatStillWait() throws Exception {
    Listener listener = network.addDevice().listen(1);
    AtomicBoolean interrupted = new AtomicBoolean();
    network.fork(
        () -> {
          try {
            listener.accept();
          } catch (InterruptedIOException e) {
            interrupted.set(true);
          }
        });
    network.sleep(Duration.ofSeconds(1));
    network.close();
    assertThat(interrupted).isTrue();
  }

  @Test
  void aForeignThreadIsToldToFork() {
    Device device = network.addDevice();
    assertThatThrownBy(() -> CompletableFuture.runAsync(device::allocateProtectionDomain).join())
        .hasMessageContaining("fork()");
  }

  @Test
  void aChanceAboveOneIsRefused() {
    assertThatThrownBy(() -> new Faults().loss(5))
        .hasMessage("loss is 5.0: use a chance from 0 to 1.");
  }
}
