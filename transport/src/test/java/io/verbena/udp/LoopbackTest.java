package io.verbena.udp;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import io.verbena.testing.End;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.ReceiveRequest;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.lang.foreign.Arena;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Two devices on real loopback sockets, under each kind of I/O. */
class LoopbackTest extends Loopback {
  private static final int MEBIBYTE = 1 << 20;

  @ParameterizedTest
  @MethodSource("modes")
  void everyOperationMovesItsBytes(IoMode io) throws Exception {
    exercise(open(io), open(io));
  }

  @ParameterizedTest
  @MethodSource("modes")
  void everyOperationWorksOverIpv6(IoMode io) throws Exception {
    InetAddress loopback = InetAddress.ofLiteral("::1");
    assumeTrue(NetworkInterface.getByInetAddress(loopback) != null);
    DeviceOptions options = new DeviceOptions().address(loopback).udpPort(0).io(io);
    exercise(open(options), open(options));
  }

  @Test
  void nioTalksToTrainsAndToSinglePackets() throws Exception {
    exercise(open(IoMode.NIO), open(IoMode.EPOLL));
    exercise(open(IoMode.EPOLL), open(new DeviceOptions().loopback().udpPort(0).trains(false)));
  }

  private static void exercise(Device client, Device server) throws Exception {
    try (var threads = Executors.newVirtualThreadPerTaskExecutor();
        var listener = server.listen(0);
        var table = server.allocate(3 * MEBIBYTE, End.ALL);
        var local = client.allocate(3 * MEBIBYTE)) {
      Future<Long> received =
          threads.submit(
              () -> {
                var options = new ConnectOptions().privateData(table.remote().toBytes());
                try (var peer = listener.accept(options)) {
                  long length = peer.receive(table.slice(2 * MEBIBYTE, MEBIBYTE));
                  assertThat(peer.receive(table.slice(0, 0))).isEqualTo(-1);
                  return length;
                }
              });
      byte[] data = End.fill(local.slice(0, MEBIBYTE - 1), 1);
      try (var peer = connect(client, server, listener)) {
        RemoteMemory remote = RemoteMemory.from(peer.privateData());
        peer.write(local.slice(0, data.length), remote.slice(0, data.length));
        peer.read(remote.slice(0, data.length), local.slice(MEBIBYTE, data.length));
        assertThat(peer.fetchAndAdd(remote.slice(MEBIBYTE, 8), 5)).isZero();
        assertThat(peer.compareAndSwap(remote.slice(MEBIBYTE, 8), 5, 9)).isEqualTo(5);
        peer.send(local.slice(MEBIBYTE, data.length));
      }
      assertThat(received.get()).isEqualTo(data.length);
      assertThat(table.slice(2 * MEBIBYTE, data.length).segment().toArray(JAVA_BYTE))
          .isEqualTo(data);
      assertThat(table.segment().get(JAVA_LONG, MEBIBYTE)).isEqualTo(9);
      assertThat(server.counter(Counter.DROPPED_BAD_ICRC)).isZero();
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void aThousandVirtualThreadsShareOneConnection(IoMode io) throws Exception {
    Device client = open(io);
    Device server = open(io);
    try (var threads = Executors.newVirtualThreadPerTaskExecutor();
        var listener = server.listen(0)) {
      MemoryRegion counter = server.allocate(8, Access.REMOTE_ATOMIC);
      Future<Connection> accepted = threads.submit(() -> listener.accept());
      Connection peer = connect(client, server, listener);
      Callable<Long> ticket = () -> peer.fetchAndAdd(counter.remote(), 1);
      Set<Long> tickets = new HashSet<>();
      for (Future<Long> taken : threads.invokeAll(Collections.nCopies(1000, ticket))) {
        tickets.add(taken.get());
      }
      assertThat(tickets).isEqualTo(LongStream.range(0, 1000).boxed().collect(Collectors.toSet()));
      assertThat(accepted.get().isOpen()).isTrue();
    }
  }

  @ParameterizedTest
  @MethodSource("modes")
  void aProgramThatStopsPollingIsStillServed(IoMode io) throws Exception {
    End a = new End(open(io), 8);
    End b = new End(open(io), 8);
    End.connect(a, b);
    WorkCompletion unused = WorkCompletion.create();
    for (int round = 1; round <= 50; round++) {
      for (int poll = 0; poll < 2000; poll++) {
        assertThat(b.cq.poll(unused)).isFalse();
      }
      a.qp.postSend(a.request(0, 8).fetchAndAdd(b.region.address(), b.region.rkey(), 1));
      a.nextSuccess();
      assertThat(b.region.segment().get(JAVA_LONG, 0)).isEqualTo(round);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EPOLL", "IO_URING"})
  void theSteadyStateAllocatesNothingPerPacket(IoMode io) throws Exception {
    End a = new End(open(io), 1 << 16);
    End b = new End(open(io), 1 << 16);
    End.connect(a, b);
    SendRequest[] requests = {
      a.request(0, 1 << 16).write(b.region.address(), b.region.rkey()).signalled(false),
      a.request(0, 1 << 16).read(b.region.address(), b.region.rkey()).signalled(false),
      a.request(0, 8)
    };
    ReceiveRequest receive = new ReceiveRequest().add(b.region.slice(0, 8));
    WorkCompletion completion = WorkCompletion.create();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    // Until the compiler has been over it, the JDK's own code allocates.
    Callable<Double> bytesPerPacket =
        () -> {
          long packets = a.device.counter(Counter.PACKETS_SENT);
          long bytes = threads.getTotalThreadAllocatedBytes();
          for (int round = 0; round < 1000; round++) {
            b.qp.postReceive(receive);
            a.qp.postSend(requests, requests.length);
            for (int done = 0; done < 2; ) {
              done += (a.cq.poll(completion) ? 1 : 0) + (b.cq.poll(completion) ? 1 : 0);
            }
          }
          bytes = threads.getTotalThreadAllocatedBytes() - bytes;
          return (double) bytes / (a.device.counter(Counter.PACKETS_SENT) - packets);
        };
    await()
        .pollInSameThread()
        .atMost(Duration.ofMinutes(4)) // On a busy machine the compiler is slow to get there.
        .until(bytesPerPacket, rate -> rate < 0.1);
    assertThat(a.qp.state()).isEqualTo(QueuePairState.RTS);
  }

  @ParameterizedTest
  @MethodSource("modes")
  void closingAnArenaUnderTrafficIsAnErrorCompletion(IoMode io) throws Exception {
    End a = new End(open(io), MEBIBYTE);
    End b = new End(open(io), 8);
    End.connect(a, b);
    Arena arena = Arena.ofShared();
    MemoryRegion target = b.device.defaultDomain().register(arena.allocate(MEBIBYTE), End.ALL);
    for (int message = 0; message < 100; message++) {
      a.qp.postSend(a.request(0, MEBIBYTE).write(target.address(), target.rkey()));
    }
    a.nextSuccess();
    arena.close();
    a.qp.postSend(a.request(0, MEBIBYTE).write(target.address(), target.rkey()));
    WorkCompletion completion = a.next();
    while (completion.status() == CompletionStatus.SUCCESS) {
      completion = a.next();
    }
    assertThat(completion.status()).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
    assertThat(b.qp.failure().orElseThrow()).contains("its arena is closed");
  }

  @ParameterizedTest
  @MethodSource("modes")
  void junkDatagramsAreCountedAndHarmless(IoMode io) throws Exception {
    End a = new End(open(io), 8);
    End b = new End(open(io), 8);
    End.connect(a, b);
    assertThat(b.qp.extensions(Duration.ofSeconds(5))).isPresent();
    await().until(() -> b.device.counter(Counter.PACKETS_RECEIVED) >= 2);
    long before = b.device.counter(Counter.PACKETS_RECEIVED);
    try (DatagramSocket stranger = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
      for (int length : new int[] {0, 15, 17, 64, 9000}) {
        stranger.send(
            new DatagramPacket(
                End.noise(length, 1), length, End.addressOf(b.device, b.device.port().udpPort())));
      }
    }
    await().until(() -> b.device.counter(Counter.PACKETS_RECEIVED) >= before + 5);
    assertThat(b.device.counter(Counter.DROPPED_TRUNCATED)).isEqualTo(2);
    assertThat(b.device.counter(Counter.DROPPED_BAD_LENGTH)).isEqualTo(2);
    assertThat(b.device.counter(Counter.DROPPED_BAD_ICRC)).isBetween(0L, 1L);
    a.qp.postSend(a.request(0, 8).read(b.region.address(), b.region.rkey()));
    a.nextSuccess();
  }

  @ParameterizedTest
  @MethodSource("modes")
  void aPortInUseSaysWhatToDoAndIsFreeOnceClosed(IoMode io) throws Exception {
    Device first = open(io);
    int port = first.port().udpPort();
    DeviceOptions same =
        new DeviceOptions().address(InetAddress.getLoopbackAddress()).udpPort(port);
    assertThatThrownBy(() -> Device.open(same.io(io)))
        .isInstanceOf(BindException.class)
        .hasMessageContainingAll("UDP port " + port + " on 127.0.0.1 is in use", "another address");
    first.close();
    assertThat(open(same).port().udpPort()).isEqualTo(port);
  }

  @Test
  void loopbackDevicesOnOnePortTakeDistinctAddresses() throws Exception {
    Device first = open(IoMode.EPOLL);
    Device second = open(new DeviceOptions().loopback().udpPort(first.port().udpPort()));
    assertThat(second.port().gids().getFirst().address().getHostAddress()).isEqualTo("127.0.0.2");
    assertThat(second.port().activeMtu()).isEqualTo(Mtu.MTU_4096);
    exercise(first, second);
  }

  @Test
  void aForeignAddressIsRefusedWithTheUsableOnes() {
    assertThatThrownBy(
            () -> Device.open(new DeviceOptions().address(InetAddress.ofLiteral("203.0.113.7"))))
        .isInstanceOf(BindException.class)
        .hasMessageContainingAll("203.0.113.7 is not an address of this host", "127.0.0.1");
  }

  @Test
  void aDeviceSaysWhenOtherPeersWillNotReachIt() throws Exception {
    InetAddress loopback = InetAddress.ofLiteral("::1");
    assumeTrue(NetworkInterface.getByInetAddress(loopback) != null);
    Port port = open(new DeviceOptions().address(loopback).udpPort(0).io(IoMode.NIO)).port();
    assertThat(port.reachesStandardPeers()).isFalse();
    assertThat(port.caveats())
        .anyMatch(caveat -> caveat.contains("NIO") && caveat.contains("other peers will not"))
        .anyMatch(caveat -> caveat.contains("only to 4791"));
  }

  @Test
  void closingADeviceEndsEveryWait() throws Exception {
    Device device = open(IoMode.NIO);
    Listener listener = device.listen(0);
    CompletionQueue cq = device.createCompletionQueue(1);
    Duration anHour = Duration.ofHours(1);
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<?>> waits =
          List.of(
              threads.submit(() -> listener.accept()),
              threads.submit(() -> cq.await(anHour)),
              threads.submit(() -> device.nextEvent(anHour)));
      device.close();
      waits.forEach(wait -> assertThatThrownBy(wait::get).hasMessageContaining("is closed"));
    }
  }
}
