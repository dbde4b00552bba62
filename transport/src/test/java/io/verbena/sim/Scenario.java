package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.testing.End;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.WorkCompletion;
import java.net.InetAddress;
import java.time.Duration;
import java.util.SplittableRandom;

/**
 * One seed's history: it picks limits, faults and a workload in both directions, runs storms of
 * faults, and after each heals the network and demands that all work ends. No failure is excused,
 * so a harsh storm is shorter than the retries can cover.
 */
final class Scenario implements AutoCloseable {
  private static final Duration HEALING = Duration.ofSeconds(2);

  final SimulatedNetwork network;
  final End a;
  final End b;

  private final SplittableRandom random;
  private final Traffic forward;
  private final Traffic backward;
  private final Duration delay;
  private final long timeoutNanos;
  private final WorkCompletion completion = WorkCompletion.create();
  private boolean sawHighPsn;
  private boolean wrapped;
  private long history;

  Scenario(long seed) {
    random = new SplittableRandom(seed);
    network = new SimulatedNetwork(seed);
    boolean ipv6 = random.nextInt(4) == 0;
    int depth = random.nextInt(1, Traffic.MAX_DEPTH + 1);
    Mtu mtu = End.pick(random, Mtu.values());
    int reads = random.nextInt(1, 6);
    int timeout = random.nextInt(10, 13);
    a = end(ipv6 ? "2001:db8::1" : "192.0.2.1", depth, mtu, reads, timeout);
    b = end(ipv6 ? "2001:db8::2" : "192.0.2.2", depth, mtu, reads, timeout);
    forward = new Traffic(random, a, b, depth, mtu.bytes());
    backward = new Traffic(random, b, a, depth, mtu.bytes());
    delay = Duration.ofNanos(random.nextLong(1_000, 100_000));
    timeoutNanos = 4096L << timeout;
    ScriptedPeer.tap(network, this::observe);
  }

  private End end(String address, int depth, Mtu mtu, int reads, int timeout) {
    Device device = network.addDevice(InetAddress.ofLiteral(address), Mtu.MTU_4096);
    End end = new End(device, Traffic.REGION_BYTES, qp -> qp.sendDepth(depth).receiveDepth(depth));
    end.settings.mtu = mtu;
    end.settings.reads = reads;
    end.settings.timeout = timeout;
    end.settings.rnrTimer = random.nextInt(1, 14);
    end.settings.logWindow = random.nextInt(9);
    end.settings.psn =
        random.nextBoolean() ? Psn.MASK - random.nextInt(200) : random.nextInt(1 << 24);
    return end;
  }

  private boolean observe(Packet packet) {
    if (packet.bth().destinationQp() == b.qp.number() && !packet.operation().kind().isResponse()) {
      wrapped |= sawHighPsn && packet.bth().psn() < 200;
      sawHighPsn |= packet.bth().psn() > Psn.MASK - 200;
    }
    history = 31 * history + packet.bth().psn() + packet.opcode().code() + network.now().toNanos();
    return true;
  }

  boolean wrapped() {
    return wrapped;
  }

  /** A digest of every packet and when it was sent. */
  long history() {
    return history;
  }

  void run() throws Exception {
    if (random.nextInt(4) == 0) {
      connectByManager();
    } else {
      End.connect(a, b);
    }
    for (int storms = random.nextInt(2, 5); storms > 0; storms--) {
      storm(random.nextBoolean());
      network.heal();
      drain();
    }
    network.sleep(Duration.ofNanos(4 * timeoutNanos)); // Strays must change nothing.
    drain();
  }

  private void connectByManager() throws Exception {
    network.setFaults(faults(0.1));
    Listener listener = b.device.listen(7471);
    ConnectOptions options =
        new ConnectOptions()
            .timeout(Duration.ofMinutes(1))
            .maxPathMtu(a.settings.mtu)
            .ackTimeout(a.settings.timeout)
            .readsAndAtomics(a.settings.reads)
            .logTxPsnWindow(a.settings.logWindow);
    network.fork(
        () -> listener.nextRequest(Duration.ofMinutes(1)).orElseThrow().accept(b.qp, options));
    a.device.connect(a.qp, End.addressOf(b.device, 7471), options);
    network.join();
  }

  private Faults faults(double most) {
    return new Faults()
        .delay(delay)
        .loss(chance(most))
        .duplication(chance(most))
        .corruption(chance(most / 2))
        .reordering(chance(most), Duration.ofNanos(random.nextLong(timeoutNanos / 4)));
  }

  private double chance(double most) {
    return random.nextInt(4) == 0 ? 0 : random.nextDouble(most);
  }

  private void storm(boolean harsh) throws InterruptedException {
    network.setFaults(faults(harsh ? 0.4 : 0.03));
    long start = network.now().toNanos();
    long end = start + (harsh ? 3 * timeoutNanos / 2 : 200 * timeoutNanos);
    long cut = harsh && random.nextBoolean() ? random.nextLong(start, end) : Long.MAX_VALUE;
    long enough = forward.posted() + backward.posted() + 50;
    while (network.now().toNanos() < end && forward.posted() + backward.posted() < enough) {
      if (network.now().toNanos() >= cut) {
        network.partition(a.device, b.device);
      }
      Traffic traffic = random.nextBoolean() ? forward : backward;
      traffic.postSome();
      traffic.postReceives(false);
      network.sleep(Duration.ofNanos(random.nextLong(4 * delay.toNanos())));
      collect();
    }
  }

  private void drain() throws InterruptedException {
    Duration deadline = network.now().plus(HEALING);
    do {
      assertThat(network.now()).as("progress after healing").isLessThan(deadline);
      forward.postReceives(true);
      backward.postReceives(true);
      network.sleep(delay.multipliedBy(4));
      collect();
    } while (!forward.isDrained() || !backward.isDrained());
    forward.checkTarget();
    backward.checkTarget();
  }

  private void collect() {
    collect(a, forward, backward);
    collect(b, backward, forward);
  }

  private void collect(End end, Traffic outgoing, Traffic incoming) {
    while (end.cq.poll(completion)) {
      if (completion.status() != CompletionStatus.SUCCESS) {
        throw new AssertionError(completion);
      }
      if (completion.kind().name().startsWith("RECEIVE")) {
        incoming.onReceiveCompletion(completion);
      } else {
        outgoing.onSendCompletion(completion);
      }
    }
  }

  @Override
  public void close() {
    network.close();
  }
}
