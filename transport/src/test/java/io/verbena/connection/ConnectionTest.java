package io.verbena.connection;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbena.sim.Faults;
import io.verbena.sim.SimulatedNetwork;
import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.TransferException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The convenient layer, on a simulated network. */
class ConnectionTest {
  private SimulatedNetwork network;
  private Device near;
  private Device far;
  private MemoryRegion local;
  private MemoryRegion remote;
  private Connection client;
  private Connection server;

  @BeforeEach
  void connect() throws Exception {
    connect(1);
  }

  private void connect(long seed) throws Exception {
    network = new SimulatedNetwork(seed);
    near = network.addDevice();
    far = network.addDevice();
    local = near.allocate(8192);
    remote = far.allocate(8192, End.ALL);
    Listener listener = far.listen(0);
    network.fork(() -> server = listener.accept());
    client = near.connect(End.addressOf(far, listener.port()));
    network.join();
  }

  @AfterEach
  void close() {
    network.close();
  }

  private void echo() throws IOException {
    for (long length; (length = server.receive(remote.all())) >= 0; ) {
      server.send(remote.slice(0, length));
    }
  }

  private void call(int length, long seed) throws IOException {
    byte[] data = End.fill(local.slice(0, length), seed);
    client.send(local.slice(0, length));
    assertThat(client.receive(local.slice(4096, 4096))).isEqualTo(length);
    assertThat(local.slice(4096, length).segment().toArray(JAVA_BYTE)).isEqualTo(data);
  }

  @Test
  void aPingPongNeedsNoRnrNakThoughEachReceiveComesLate() throws Exception {
    network.fork(this::echo);
    for (int round = 0; round < 100; round++) {
      call(round * 40, round);
    }
    client.close();
    network.join();
    assertThat(near.counter(Counter.RNR_NAKS_SENT) + far.counter(Counter.RNR_NAKS_SENT)).isZero();
  }

  @Test
  void anEchoSurvivesFaultsOnEverySeed() throws Exception {
    for (long seed = 0; seed < 100; seed++) {
      close();
      connect(seed);
      network.setFaults(
          new Faults()
              .loss(0.03)
              .duplication(0.1)
              .reordering(0.1, Duration.ofMillis(3))
              .corruption(0.01));
      network.fork(this::echo);
      for (int round = 0; round < 20; round++) {
        call(round * 200, round);
      }
    }
  }

  @Test
  void aSendWaitsForItsReceiveHoweverLong() throws Exception {
    network.fork(
        () -> {
          network.sleep(Duration.ofSeconds(10));
          assertThat(server.receive(remote.all())).isEqualTo(3000);
        });
    client.send(local.slice(0, 3000));
    assertThat(network.now()).isBetween(Duration.ofSeconds(10), Duration.ofMillis(10_010));
    network.join();
  }

  @Test
  void aReceiveFromADeadPeerIsAnErrorThatNamesIt() {
    network.partition(near, far);
    assertThatThrownBy(() -> client.receive(local.all()))
        .isInstanceOfSatisfying(
            TransferException.class,
            e -> assertThat(e.status()).isEqualTo(CompletionStatus.RETRY_EXCEEDED))
        .hasMessageContaining("192.0.2.2 UDP port 4791");
    assertThat(network.now()).isBetween(Duration.ofSeconds(40), Duration.ofSeconds(50));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConnectionOutlastsAPauseOrAnOutageOfThirtySeconds(boolean outage) throws Exception {
    if (outage) {
      network.partition(near, far);
    } else {
      network.pause(far, Duration.ofSeconds(30));
    }
    network.fork(
        () -> {
          network.sleep(Duration.ofSeconds(30));
          network.heal();
          assertThat(server.receive(remote.all())).isEqualTo(3000);
        });
    client.send(local.slice(0, 3000));
    assertThat(network.now()).isBetween(Duration.ofSeconds(30), Duration.ofSeconds(32));
    network.join();
  }

  @Test
  void aQuietPeerIsNotADeadOne() throws Exception {
    assertThat(client.awaitDisconnect(Duration.ofMinutes(10))).isFalse();
    network.partition(near, far);
    assertThat(client.awaitDisconnect(Duration.ofSeconds(50))).isTrue();
  }

  @Test
  void aFailedOperationEndsTheConnectionAndBothEndsLearnWhy() throws Exception {
    RemoteMemory beyond = new RemoteMemory(remote.address() + 1, remote.length(), remote.rkey());
    assertThatThrownBy(() -> client.write(local.all(), beyond))
        .isInstanceOf(TransferException.class)
        .hasMessageContaining("Check the key, the range");
    assertThat(client.isOpen()).isFalse();
    assertThatThrownBy(() -> server.receive(remote.all()))
        .hasMessageContaining("outside the region");
    network.sleep(Duration.ofSeconds(1));
    assertThatThrownBy(() -> server.receive(remote.all()))
        .hasMessageContaining("outside the region");
  }

  @Test
  void anInterruptClosesTheConnection() throws Exception {
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> client.receive(local.all()))
        .isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(server.receive(remote.all())).isEqualTo(-1);
  }

  @Test
  void closingEndsTheOperationsOfOtherThreads() throws Exception {
    network.fork(
        () ->
            assertThatThrownBy(() -> client.receive(local.all()))
                .isInstanceOf(TransferException.class));
    network.sleep(Duration.ofSeconds(1));
    client.close();
    network.join();
    assertThatThrownBy(() -> client.send(local.all())).hasMessageContaining("is closed");
    assertThatThrownBy(() -> client.swap(remote.remote().slice(0, 8), 1))
        .hasMessageContaining("is closed");
    assertThat(network.now()).isLessThan(Duration.ofSeconds(2));
  }

  @Test
  void mismatchedSlicesAreRefusedAndTheConnectionLives() throws Exception {
    assertThatThrownBy(() -> client.read(remote.remote(), local.slice(0, 8)))
        .hasMessageContaining("8192 bytes and the local 8");
    assertThatThrownBy(() -> client.fetchAndAdd(remote.remote().slice(4, 8), 1))
        .hasMessageContaining("at a multiple of that, not 8 bytes");
    assertThatThrownBy(() -> RemoteMemory.from(client.privateData()))
        .hasMessageContaining("do not describe remote memory");
    assertThat(client.fetchAndAdd(remote.remote().slice(8, 8), 1)).isZero();
  }

  @Test
  void remoteMemoryHasAFixedEncoding() {
    RemoteMemory memory = new RemoteMemory(0x1122334455667788L, 0x10, 0xAABBCCDD);
    assertThat(memory.toBytes())
        .asHexString()
        .isEqualTo("0111223344556677880000000000000010AABBCCDD");
    assertThat(RemoteMemory.from(Arrays.copyOf(memory.toBytes(), 196))).isEqualTo(memory);
  }

  @Test
  void aProbeNeedsNoRightOfThePeer() throws Exception {
    End strict = new End(far, 0);
    strict.settings.access = Set.of();
    strict.toInit();
    Listener listener = far.listen(1);
    network.fork(
        () ->
            listener
                .nextRequest(Duration.ofSeconds(1))
                .orElseThrow()
                .accept(strict.qp, new ConnectOptions()));
    assertThat(near.connect(End.addressOf(far, 1)).awaitDisconnect(Duration.ofMinutes(1)))
        .isFalse();
  }
}
