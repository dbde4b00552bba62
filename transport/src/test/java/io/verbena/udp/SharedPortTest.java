package io.verbena.udp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.verbena.device.SoftDevice;
import io.verbena.socket.IpFamily;
import io.verbena.socket.MmsghdrArray;
import io.verbena.socket.UdpSocket;
import io.verbena.testing.End;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RejectedException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Devices that share one UDP port of one address, as a user's processes do. */
@EnabledOnOs(OS.LINUX)
class SharedPortTest {
  private static final InetAddress ADDRESS = InetAddress.ofLiteral("127.0.47.15");
  private static final int BYTES = 200_000;

  private final List<SoftDevice> devices = new ArrayList<>();
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final int udpPort;

  SharedPortTest() throws IOException {
    try (var free = new DatagramSocket(0, ADDRESS)) {
      udpPort = free.getLocalPort();
    }
  }

  @AfterEach
  void close() {
    devices.forEach(Device::close);
    threads.close();
  }

  private SoftDevice open() throws IOException {
    return open(new DeviceOptions());
  }

  private SoftDevice open(DeviceOptions options) throws IOException {
    HostPort port = new HostPort(IoMode.EPOLL, options, udpPort, true);
    port.bind(port.links().find(ADDRESS));
    devices.add(UdpDevices.start(port, options));
    return devices.getLast();
  }

  /** A connection whose server lends its memory. */
  private final class Pair {
    final MemoryRegion local;
    final MemoryRegion remote;
    final Connection connection;
    int round;

    Pair(Device client, Device server) throws Exception {
      local = client.allocate(BYTES);
      remote = server.allocate(BYTES, End.ALL);
      try (Listener listener = server.listen(0)) {
        Future<Connection> accepted = threads.submit(() -> listener.accept());
        connection = client.connect(new InetSocketAddress(ADDRESS, listener.port()));
        assertThat(accepted.get().isOpen()).isTrue();
      }
    }

    void assertCarriesData() throws IOException {
      byte[] data = End.fill(local.all(), ++round);
      connection.write(local.all(), remote.remote());
      assertThat(remote.segment().toArray(JAVA_BYTE)).isEqualTo(data);
    }
  }

  @Test
  void everyDeviceConnectsToEveryOther() throws Exception {
    open(new DeviceOptions().eventLoops(2));
    open();
    open();
    for (Device client : devices) {
      for (Device server : devices) {
        new Pair(client, server).assertCarriesData();
      }
    }
    assertThat(devices)
        .allSatisfy(device -> assertThat(device.counter(Counter.DROPPED_UNKNOWN_QP)).isZero());
  }

  @Test
  void connectionsOutlastTheFirstDeviceAndLaterOnesJoin() throws Exception {
    Device first = open();
    Pair pair = new Pair(open(), open());
    first.close();
    pair.assertCarriesData();
    Device late = open();
    pair.assertCarriesData();
    new Pair(late, devices.get(2)).assertCarriesData();
  }

  @Test
  void aDeviceThatIsStoppedHoldsUpNoOther() throws Exception {
    Device first = open();
    SoftDevice stopped = open();
    Device client = open();
    Device server = open();
    Pair earlier = new Pair(client, server);
    CompletableFuture<Void> resume = stop(stopped);
    try {
      first.close();
      earlier.assertCarriesData();
      new Pair(open(), server).assertCarriesData();
      new Pair(server, devices.getLast()).assertCarriesData();
    } finally {
      resume.complete(null);
    }
    new Pair(client, stopped).assertCarriesData();
  }

  /** Keeps a device's first loop from running until the result is completed. */
  private static CompletableFuture<Void> stop(SoftDevice device) {
    var inside = new CompletableFuture<Void>();
    var resume = new CompletableFuture<Void>();
    Thread.ofPlatform()
        .start(
            () ->
                device.runLocked(
                    () -> {
                      inside.complete(null);
                      resume.join();
                    }));
    inside.join();
    return resume;
  }

  @Test
  void aLoopReceivesForItselfWhileTheFirstIsStopped() throws Exception {
    Device client = open();
    SoftDevice server = open(new DeviceOptions().eventLoops(3));
    new Pair(client, server).assertCarriesData();
    List<Pair> onOtherLoops = List.of(new Pair(client, server), new Pair(client, server));
    new Pair(open(), server).assertCarriesData();

    CompletableFuture<Void> resume = stop(server);
    try {
      for (Pair pair : onOtherLoops) {
        pair.assertCarriesData();
      }
    } finally {
      resume.complete(null);
    }
  }

  @Test
  void aPortOfTheConnectionManagerHasOneListener() throws Exception {
    Listener listener = open().listen(7471);
    Device other = open();
    assertThatThrownBy(() -> other.listen(7471))
        .isInstanceOf(BindException.class)
        .hasMessageContaining("another program");
    listener.close();
    await().ignoreException(BindException.class).until(() -> other.listen(7471).port() == 7471);
    assertThatThrownBy(() -> devices.getFirst().connect(new InetSocketAddress(ADDRESS, 7472)))
        .isInstanceOf(RejectedException.class);
  }

  @Test
  void theDeviceThatIsAskedForItsExtensionsIsTheOneThatAnswers() throws Exception {
    Device client = open();
    for (int count = 0; count < 4; count++) {
      open();
    }
    new Pair(client, open(new DeviceOptions().selectiveRepeat(false))).assertCarriesData();
    await().until(() -> client.counter(Counter.PEERS_VERBENA) == 1);
    assertThat(client.queuePairs()).singleElement().matches(status -> !status.selectiveRepeat());
  }

  /** One datagram holds a packet for each device, and the kernel looks only at the first. */
  @Test
  void aTrainForSeveralDevicesIsCutApart() throws Exception {
    var train = ByteBuffer.allocateDirect(3 * 32);
    for (int index = 0; index < 3; index++) {
      train.putInt(32 * index + 4, open().port().share().slot() << 18 | 5);
    }
    new Pair(devices.get(0), devices.get(2)).assertCarriesData();
    UdpSocket socket = new UdpSocket(IpFamily.of(Gid.of(ADDRESS)));
    MmsghdrArray message = new MmsghdrArray(1);
    message.setBuffer(0, MemorySegment.ofBuffer(train).address(), train.capacity());
    message.setName(0, Gid.of(ADDRESS), udpPort, 0);
    message.addControl(0, MmsghdrArray.SOL_UDP, MmsghdrArray.UDP_SEGMENT, 32, Short.BYTES);
    try {
      assertThat(socket.send(message, 0, 1)).isOne();
    } finally {
      socket.close();
      Reference.reachabilityFence(train);
    }
    await()
        .untilAsserted(
            () ->
                assertThat(devices)
                    .allSatisfy(
                        device -> assertThat(device.counter(Counter.DROPPED_BAD_ICRC)).isOne()));
  }

  @Test
  void ofTwoDevicesThatListenOnOnePortAtOnceExactlyOneSucceeds() throws Exception {
    List<Device> rivals = List.of(open(), open());
    CyclicBarrier start = new CyclicBarrier(rivals.size());
    try (ExecutorService racers = Executors.newFixedThreadPool(rivals.size())) {
      for (int round = 1; round <= 200; round++) {
        int port = round;
        List<Callable<Listener>> listens =
            rivals.stream()
                .<Callable<Listener>>map(
                    device ->
                        () -> {
                          start.await();
                          return device.listen(port);
                        })
                .toList();
        assertThat(racers.invokeAll(listens))
            .filteredOn(listen -> listen.state() == Future.State.SUCCESS)
            .as("port %d", port)
            .singleElement()
            .satisfies(won -> won.resultNow().close());
      }
    }
  }

  @Test
  void aListenIsSeenByADeviceThatHasNotYetReadItsNews() throws Exception {
    SoftDevice behind = open();
    Device first = open();
    behind.runLocked(
        () -> {
          assertThatCode(() -> first.listen(7471)).doesNotThrowAnyException();
          assertThat(behind.connections().ports().claim(7471)).isFalse();
        });
  }
}
