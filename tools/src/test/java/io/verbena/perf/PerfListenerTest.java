package io.verbena.perf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.RejectedException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PerfListenerTest {
  private static final PerfWorkload WORKLOAD =
      new PerfWorkload(PerfOperation.WRITE, 100, 1, false, true);
  private static final PerfHandshake HELLO = new PerfHandshake(WORKLOAD, 7, PerfResources.CONTROL);
  private static final Duration BRIEFLY = Duration.ofMillis(20);

  private final List<String> log = new CopyOnWriteArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private Device far;
  private Device near;
  private InetSocketAddress address;
  private Future<?> serving;

  @BeforeEach
  void listen() throws IOException {
    far = Device.open(new DeviceOptions().loopback().udpPort(0));
    near = Device.open(new DeviceOptions().loopback().udpPort(0));
    PerfListener listener = new PerfListener(far, 0, log::add);
    address = new InetSocketAddress(far.port().gids().getFirst().address(), listener.port());
    serving =
        threads.submit(
            () -> {
              listener.serve();
              return null;
            });
  }

  @AfterEach
  void stop() {
    serving.cancel(true);
    threads.close();
    near.close();
    far.close();
  }

  @Test
  void junkIsRefusedWithAReasonAndTheNextClientIsServed() throws IOException {
    assertRefused(new byte[] {1, 2, 3}, "only verbena perf");
    assertRefused(hello().put(4, (byte) 9).array(), "version 9");
    assertRefused(hello().put(5, (byte) 200).array(), "Operation 200");
    assertRefused(hello().putChar(7, (char) 60_000).array(), "--qps is 60000");
    assertRefused(hello().putLong(11, 1L << 40).array(), "--size is 1099511627776");
    assertRefused(hello().putLong(11, -1).array(), "--size is -1");
    assertRefused(HELLO.forQp(0).toBytes(), "belongs to no run");

    assertThat(run(Duration.ZERO, (_, _, _) -> {}).verified()).isTrue();
  }

  @Test
  void aClientThatStopsHalfWayIsGivenUpForTheNext() throws IOException {
    try (Connection _ = connect(HELLO.toBytes())) {
      assertRefused(
          new PerfHandshake(WORKLOAD, 8, PerfResources.CONTROL).toBytes(), "another client");

      assertThat(run(Duration.ZERO, (_, _, _) -> {}).verified()).isTrue();
      assertThat(log.getFirst()).contains("connected only 0 of 1");
    }
  }

  @Test
  void aSilentClientIsDisconnected() throws IOException, InterruptedException {
    try (Connection control = connect(HELLO.toBytes());
        Connection _ = connect(HELLO.forQp(0).toBytes())) {
      assertThat(control.awaitDisconnect(Duration.ofMinutes(1))).isTrue();
      await().untilAsserted(() -> assertThat(log).singleElement().asString().contains("silent"));
    }
  }

  @Test
  void anUnknownCommandEndsTheRun() throws IOException {
    try (Connection control = connect(HELLO.toBytes());
        Connection _ = connect(HELLO.forQp(0).toBytes())) {
      Future<?> _ =
          threads.submit(
              () -> {
                control.send(near.allocate(1).slice(0, 0));
                return null;
              });
      await().untilAsserted(() -> assertThat(log).singleElement().asString().contains("command"));
    }
  }

  @Test
  void theWarmUpIsVerifiedButNotMeasured() throws IOException {
    PerfResult result = run(BRIEFLY, (_, _, _) -> {});

    assertThat(result.warmUpMessages()).isPositive();
    assertThat(result.listener().compared()).isEqualTo(result.warmUpMessages() + result.messages());
    assertThat(result.seconds()).isGreaterThanOrEqualTo(0.02);
  }

  @Test
  void aListenerThatStopsIsAnErrorThatNamesIt() {
    assertThatIOException()
        .isThrownBy(() -> run(Duration.ofMinutes(1), (_, _, _) -> serving.cancel(true)))
        .withMessageContaining("Lost the listener at " + address.getAddress().getHostAddress());
  }

  private PerfResult run(Duration warmUp, ProgressObserver progress) throws IOException {
    return new PerfClient(near, address, far.port().udpPort())
        .run(WORKLOAD, warmUp, BRIEFLY, progress);
  }

  private static ByteBuffer hello() {
    return ByteBuffer.wrap(HELLO.toBytes());
  }

  private Connection connect(byte[] privateData) throws IOException {
    return near.connect(
        address, new ConnectOptions().udpPort(far.port().udpPort()).privateData(privateData));
  }

  private void assertRefused(byte[] privateData, String reason) {
    assertThatExceptionOfType(RejectedException.class)
        .isThrownBy(() -> connect(privateData))
        .satisfies(e -> assertThat(PerfRejection.from(e.privateData()).reason()).contains(reason));
  }
}
