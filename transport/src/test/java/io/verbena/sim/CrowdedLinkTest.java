package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded histories of many queue pairs from many hosts, through one link of any speed and queue,
 * and with pauses. Every peer is alive and the link delivers, so no connection may fail.
 */
class CrowdedLinkTest {
  private static final int REGION_BYTES = 256 << 10;

  /** Two connected queue pairs. The sender's requests are checked against the target's bytes. */
  private record Flow(End sender, End target) {}

  static LongStream seeds() {
    long first = Long.getLong("verbena.seed", 0);
    return LongStream.range(first, first + Long.getLong("verbena.seeds", first == 0 ? 36 : 1));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noConnectionFailsWhileItsPeerIsAliveAndTheLinkDelivers(long seed) throws Exception {
    SplittableRandom random = new SplittableRandom(seed);
    int hosts = End.pick(random, new Integer[] {1, 1, 4, 24});
    int count = Math.max(hosts, End.pick(random, new Integer[] {50, 500, 2000, 3000}));
    long bitsPerSecond = End.pick(random, new Long[] {20_000_000L, 100_000_000L, 10_000_000_000L});
    long queueBytes = End.pick(random, new Long[] {24_000L, 256_000L, bitsPerSecond / 8 / 4});
    int bytes = Math.clamp((6 << 20) / count, 1, 64 << 10);
    boolean selective = random.nextInt(4) != 0;
    String history =
        "seed %d: %d queue pairs of %d hosts, %d bit/s, queue %d, selective %s"
            .formatted(seed, count, hosts, bitsPerSecond, queueBytes, selective);

    try (SimulatedNetwork network = new SimulatedNetwork(seed)) {
      network.setFaults(
          new Faults()
              .delay(Duration.ofNanos(random.nextLong(5_000, 2_000_000)))
              .bottleneck(bitsPerSecond, queueBytes));
      List<Device> devices = new ArrayList<>();
      for (int host = 0; host <= hosts; host++) {
        DeviceOptions options =
            new DeviceOptions().address(InetAddress.ofLiteral("192.0.2." + (host + 1)));
        // Without marks, only loss and delay tell of the queue.
        if (seed % 2 == 0) {
          options.congestionControl(List.of());
        }
        devices.add(network.addDevice(options.selectiveRepeat(selective), Mtu.MTU_1024));
      }
      List<Flow> flows = connect(devices, count, bytes);
      for (Flow flow : flows) {
        post(flow, random.nextBoolean() ? SendRequest.Kind.READ : SendRequest.Kind.WRITE, bytes);
      }
      // A pause takes up to half of the 537 ms that the program has allowed.
      for (int pauses = random.nextInt(3); pauses > 0; pauses--) {
        network.sleep(
            Duration.ofNanos(random.nextLong(8_000_000_000L * count * bytes / bitsPerSecond / 3)));
        Duration pause = Duration.ofMillis(random.nextInt(20, 250));
        network.pause(devices.get(random.nextBoolean() ? 0 : 1), pause);
        network.sleep(pause.multipliedBy(3));
      }
      for (Flow flow : flows) {
        WorkCompletion completion = flow.sender.next();
        assertThat(completion.status())
            .as("%s: %s", history, completion.explanation())
            .isEqualTo(CompletionStatus.SUCCESS);
        assertThat(flow.sender.bytes(0, bytes)).as(history).isEqualTo(flow.target.bytes(0, bytes));
      }
    }
  }

  /** Connects queue pairs of all the other devices to the first. */
  private static List<Flow> connect(List<Device> devices, int count, int bytes) {
    List<Flow> flows = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      Flow flow =
          new Flow(
              end(devices.get(1 + index % (devices.size() - 1)), bytes),
              end(devices.getFirst(), bytes));
      End.connect(flow.sender, flow.target);
      flow.sender.fill(0, bytes, 2L * index);
      flow.target.fill(0, bytes, 2L * index + 1);
      flows.add(flow);
    }
    return flows;
  }

  private static End end(Device device, int bytes) {
    End end =
        new End(
            device,
            bytes,
            device.createCompletionQueue(64),
            cq ->
                device
                    .defaultDomain()
                    .createQueuePair(QueuePairOptions.rc(cq, cq).sendDepth(64).receiveDepth(1)));
    end.settings.reads = 16;
    end.settings.logWindow = 13;
    return end;
  }

  private static void post(Flow flow, SendRequest.Kind kind, int bytes) {
    RemoteMemory remote = flow.target.region.remote();
    SendRequest request = flow.sender.request(0, bytes);
    flow.sender.qp.postSend(
        kind == SendRequest.Kind.READ
            ? request.read(remote.address(), remote.rkey())
            : request.write(remote.address(), remote.rkey()));
  }

  private static SimulatedNetwork slowNetwork() {
    SimulatedNetwork network = new SimulatedNetwork(1);
    network.setFaults(new Faults().bottleneck(100_000_000, 64_000));
    return network;
  }

  @Test
  void busyQueuePairsShareTheLinkEquallyAndASmallRequestGoesFirst() throws Exception {
    try (SimulatedNetwork network = slowNetwork()) {
      List<Device> devices = List.of(network.addDevice(), network.addDevice());
      List<Flow> busy = connect(devices, 100, REGION_BYTES);
      Flow bystander = connect(devices, 1, 8).getFirst();
      busy.forEach(flow -> post(flow, SendRequest.Kind.WRITE, REGION_BYTES));
      // Congestion control at first slows only the queue pairs whose packets met a long queue.
      network.sleep(Duration.ofMillis(500));
      Map<Integer, Long> before = new HashMap<>();
      devices.getLast().queuePairs().forEach(qp -> before.put(qp.number(), qp.bytesSent()));
      network.sleep(Duration.ofSeconds(1));

      LongSummaryStatistics sent =
          devices.getLast().queuePairs().stream()
              .mapToLong(qp -> qp.bytesSent() - before.get(qp.number()))
              .filter(bytes -> bytes > 0)
              .summaryStatistics();
      assertThat(sent.getCount()).isEqualTo(100);
      assertThat(sent.getSum()).isGreaterThan(10_000_000);
      assertThat(sent.getMax()).isLessThan(3 * sent.getMin());

      Duration start = network.now();
      post(bystander, SendRequest.Kind.WRITE, 8);
      bystander.sender.nextSuccess();
      assertThat(network.now().minus(start)).isLessThan(Duration.ofMillis(10));
    }
  }

  @Test
  void deadQueuePairsFailInTheirOwnTimeAndALiveOneBesideThemGoesOn() throws Exception {
    try (SimulatedNetwork network = slowNetwork()) {
      List<Device> devices = List.of(network.addDevice(), network.addDevice());
      List<Flow> dead = connect(devices, 1000, 16 << 10);
      Flow live = connect(devices, 1, REGION_BYTES).getFirst();
      for (Flow flow : dead) {
        post(flow, SendRequest.Kind.WRITE, 8);
        flow.sender.nextSuccess();
      }
      dead.forEach(flow -> flow.target.qp.close());
      Duration start = network.now();
      dead.forEach(flow -> post(flow, SendRequest.Kind.WRITE, 16 << 10));

      for (int round = 0; round < 4; round++) {
        post(live, SendRequest.Kind.WRITE, REGION_BYTES);
        live.sender.nextSuccess();
      }
      assertThat(network.now().minus(start)).isLessThan(Duration.ofMillis(800));
      for (Flow flow : dead) {
        assertThat(flow.sender.next().status()).isEqualTo(CompletionStatus.RETRY_EXCEEDED);
      }
      // The standard allows up to four times the 537 ms that were asked for.
      assertThat(network.now().minus(start)).isLessThan(Duration.ofMillis(4 * 537));
    }
  }

  @Test
  void aPeerThatDiesWhileLostPacketsWaitForTheBudgetIsReported() throws Exception {
    for (long seed = 0; seed < 40; seed++) {
      try (SimulatedNetwork network = new SimulatedNetwork(seed)) {
        List<Device> devices = List.of(network.addDevice(), network.addDevice());
        List<Flow> flows = connect(devices, 1 + (int) seed % 3, REGION_BYTES);
        network.sleep(Duration.ofMillis(1));
        network.setFaults(new Faults().bottleneck(100_000_000, 24_000).loss(0.1));
        flows.forEach(flow -> post(flow, SendRequest.Kind.WRITE, REGION_BYTES));
        network.sleep(Duration.ofNanos(2_000_000 + 300_000 * seed));
        network.partition(devices.getFirst(), devices.getLast());

        network.sleep(Duration.ofMillis(4 * 537));
        for (Flow flow : flows) {
          assertThat(flow.sender.qp.state()).as("seed %d", seed).isEqualTo(QueuePairState.ERROR);
        }
      }
    }
  }
}
