package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.testing.End;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/** What every seeded scenario has: two devices, random faults, and a record of the wire. */
final class World implements AutoCloseable {
  final SplittableRandom random;
  final SimulatedNetwork network;
  final Device near;
  final Device far;
  final boolean ipv6;
  final Duration delay;

  /** Whether selective repeat has to do without the ACK timeout, which would hide its stalls. */
  final boolean unaided;

  final Set<Opcode> opcodes = new HashSet<>();

  /** The algorithms that were seen to hold a sender back, each with its way of recovery. */
  final Set<String> throttled = new HashSet<>();

  private final Map<Integer, Integer> lastPsn = new HashMap<>();
  private long bitsPerSecond;
  private int queueBytes;
  private boolean wrapped;
  private long history;

  World(long seed, boolean unaided) {
    this(seed, unaided, false);
  }

  /** If {@code direct}, both ends are on one device, which takes the direct path. */
  World(long seed, boolean unaided, boolean direct) {
    this.unaided = unaided;
    random = new SplittableRandom(seed);
    network = new SimulatedNetwork(seed);
    ipv6 = random.nextInt(4) == 0;
    near = addDevice(ipv6 ? "2001:db8::1" : "192.0.2.1");
    far = direct ? near : addDevice(ipv6 ? "2001:db8::2" : "192.0.2.2");
    if (direct) {
      network.link().useDirectPath(End.gidOf(near));
    }
    delay = Duration.ofNanos(random.nextLong(1_000, 100_000));
    ScriptedPeer.tap(network, this::observe);
  }

  /** A third of the pairs go back N, and each algorithm gets its turn. */
  private Device addDevice(String address) {
    List<CongestionControl> algorithms = new ArrayList<>(new DeviceOptions().congestionControl());
    Collections.shuffle(algorithms, random);
    return network.addDevice(
        new DeviceOptions()
            .address(InetAddress.ofLiteral(address))
            .selectiveRepeat(random.nextInt(6) != 0 || unaided)
            .congestionControl(algorithms.subList(0, random.nextInt(2, 4))),
        Mtu.MTU_4096);
  }

  private boolean observe(Packet packet) {
    int psn = packet.bth().psn();
    if (!packet.operation().kind().isResponse()
        && packet.operation() != Operation.PROBE
        && packet.opcode().service() != TransportService.CNP) {
      Integer before = lastPsn.put(packet.bth().destinationQp(), psn);
      wrapped |= before != null && before > Psn.MASK - 200 && psn < 200;
    }
    opcodes.add(packet.opcode());
    history = 31 * history + psn + packet.opcode().code() + network.now().toNanos();
    return true;
  }

  /** A first PSN, which half the time is about to wrap. */
  int firstPsn() {
    return random.nextBoolean() ? Psn.MASK - random.nextInt(200) : random.nextInt(1 << 24);
  }

  /** Gives the next faults a bottleneck, small enough for these workloads to fill. */
  void narrow() {
    bitsPerSecond = 200_000_000L << random.nextInt(4);
    queueBytes = random.nextInt(8 << 10, 24 << 10);
  }

  /** Starts faults, each with a chance of up to {@code most}. */
  void unleash(double most, long longestHoldNanos) {
    Faults path = new Faults();
    network.setFaults(
        (bitsPerSecond == 0 ? path : path.bottleneck(bitsPerSecond, queueBytes))
            .delay(delay)
            .loss(chance(most))
            .duplication(chance(most))
            .corruption(chance(most / 2))
            .reordering(chance(most), Duration.ofNanos(random.nextLong(longestHoldNanos))));
  }

  /** Until the network is healed, both devices' memory is absent now and then. */
  void pageOut(long longestNanos) {
    for (Device device : List.of(near, far)) {
      network
          .link()
          .pageFaults(device.port().gids().getFirst().gid())
          .start(random.split(), chance(0.05), longestNanos);
    }
  }

  private double chance(double most) {
    return random.nextInt(4) == 0 ? 0 : random.nextDouble(most);
  }

  void passAWhile() throws InterruptedException {
    network.sleep(Duration.ofNanos(random.nextLong(4 * delay.toNanos())));
  }

  /**
   * Resets or destroys a queue pair under traffic, and checks that from then on it completes
   * nothing and touches no memory. Returns whether it was only reset.
   */
  boolean interrupt(End victim) throws InterruptedException {
    boolean reset = random.nextBoolean();
    if (reset) {
      victim.qp.modify(QueuePairState.RESET);
    } else {
      victim.qp.close();
    }
    byte[] memory = victim.bytes(0, victim.region.length());
    WorkCompletion completion = WorkCompletion.create();
    long stopped = victim.device.clockNanos();
    passAWhile();
    while (victim.cq.poll(completion)) {
      assertThat(completion.timestampNanos())
          .as("the last completion")
          .isLessThanOrEqualTo(stopped);
    }
    assertThat(Arrays.mismatch(victim.bytes(0, memory.length), memory))
        .as("memory afterwards")
        .isEqualTo(-1);
    return reset;
  }

  boolean wrapped() {
    return wrapped;
  }

  /** A digest of every packet and when it was sent. */
  long history() {
    return history;
  }

  @Override
  public void close() {
    network.close();
  }
}
