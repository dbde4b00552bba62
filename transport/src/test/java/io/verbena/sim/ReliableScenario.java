package io.verbena.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.packet.header.Psn;
import io.verbena.testing.End;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.ProtectionDomain;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairState;
import io.verbena.verbs.QueuePairType;
import io.verbena.verbs.SharedReceiveQueue;
import io.verbena.verbs.WorkCompletion;
import io.verbena.verbs.XrcDomain;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * One seed's history of a reliable connection: RC, RC on shared queues, or XRC. It runs storms of
 * faults, and after each heals the network and demands that all work ends. No failure is excused,
 * so a harsh storm is shorter than the retries can cover.
 */
final class ReliableScenario {
  private enum Shape {
    RC,
    SHARED,
    XRC
  }

  private static final Duration HEALING = Duration.ofSeconds(2);

  private final World world;
  private final SplittableRandom random;
  private final SimulatedNetwork network;
  private final Shape shape;
  private final int depth;
  private final Mtu mtu;
  private final int reads;
  private final int timeout;
  private final long timeoutNanos;
  private final boolean paged;
  private final WorkCompletion completion = WorkCompletion.create();
  private final Map<End, List<SharedReceiveQueue>> shared = new HashMap<>();
  private End a;
  private End b;
  private List<Traffic> traffic;

  ReliableScenario(World world) {
    this.world = world;
    random = world.random;
    network = world.network;
    shape = random.nextBoolean() ? Shape.RC : End.pick(random, Shape.values());
    depth = random.nextInt(1, Traffic.MAX_DEPTH + 1);
    mtu = End.pick(random, Mtu.values());
    reads = random.nextInt(1, 6);
    timeout = random.nextInt(10, 13);
    timeoutNanos = 4096L << timeout;
    paged = random.nextInt(4) == 0;
  }

  void run() throws Exception {
    if (random.nextBoolean()) {
      world.narrow();
    }
    makeEnds();
    connect(shape != Shape.XRC && random.nextInt(4) == 0 && !world.unaided);
    for (int storms = random.nextInt(2, 5); storms > 0; storms--) {
      storm(random.nextBoolean());
      if (random.nextInt(6) == 0) {
        interrupt();
        storm(true);
      }
      network.heal();
      drain();
    }
    network.sleep(Duration.ofNanos(4 * timeoutNanos)); // Strays must change nothing.
    drain();
  }

  private void makeEnds() {
    a = end(world.near, shape == Shape.XRC ? QueuePairType.XRC_SEND : QueuePairType.RC);
    b = end(world.far, shape == Shape.XRC ? QueuePairType.XRC_RECEIVE : QueuePairType.RC);
  }

  private End end(Device device, QueuePairType type) {
    ProtectionDomain domain = device.defaultDomain();
    List<SharedReceiveQueue> queues = new ArrayList<>();
    End end;
    if (type == QueuePairType.XRC_RECEIVE) {
      XrcDomain xrc = device.openXrcDomain();
      end =
          new End(
              device,
              Traffic.REGION_BYTES,
              device.createCompletionQueue(64),
              _ -> xrc.createQueuePair());
      queues.add(xrc.createSharedReceiveQueue(domain, end.cq, depth, 4));
      queues.add(xrc.createSharedReceiveQueue(domain, end.cq, depth, 4));
    } else if (shape == Shape.SHARED) {
      queues.add(domain.createSharedReceiveQueue(depth, 4));
      end =
          new End(
              device,
              type,
              Traffic.REGION_BYTES,
              qp -> qp.sendDepth(depth).sharedReceives(queues.getFirst()));
    } else {
      end =
          new End(
              device, type, Traffic.REGION_BYTES, qp -> qp.sendDepth(depth).receiveDepth(depth));
    }
    shared.put(end, queues);
    end.settings.mtu = mtu;
    end.settings.reads = reads;
    end.settings.timeout = world.unaided ? 0 : timeout;
    end.settings.retryCount = world.unaided ? 0 : 7;
    end.settings.rnrTimer = random.nextInt(1, 14);
    end.settings.logWindow = random.nextInt(9);
    end.settings.psn = world.firstPsn();
    return end;
  }

  private void connect(boolean byManager) throws Exception {
    if (byManager) {
      connectByManager();
    } else if (world.unaided) {
      connectAndAgree();
    } else {
      End.connect(a, b);
    }
    traffic = shape == Shape.XRC ? List.of(traffic(a, b)) : List.of(traffic(a, b), traffic(b, a));
    if (shape != Shape.XRC) {
      Traffic.oppose(traffic.getFirst(), traffic.getLast());
    }
  }

  private Traffic traffic(End from, End to) {
    List<Mailbox> mailboxes = new ArrayList<>();
    shared
        .get(to)
        .forEach(
            queue ->
                mailboxes.add(new Mailbox(mailboxes.size(), queue.number(), queue::postReceive)));
    if (mailboxes.isEmpty()) {
      mailboxes.add(new Mailbox(0, 0, to.qp::postReceive));
    }
    return new Traffic(random, from, to, mailboxes, depth);
  }

  /** Until both ends know that the other has selective repeat, a loss costs a retry. */
  private void connectAndAgree() throws Exception {
    network.heal();
    End.connect(a, b);
    network.sleep(Duration.ofMillis(1));
  }

  private void connectByManager() throws Exception {
    world.unleash(0.1, timeoutNanos / 4);
    Listener listener = b.device.listen(7471);
    ConnectOptions options =
        new ConnectOptions()
            .timeout(Duration.ofMinutes(1))
            .maxPathMtu(mtu)
            .ackTimeout(timeout)
            .readsAndAtomics(reads)
            .logTxPsnWindow(a.settings.logWindow);
    network.fork(
        () -> listener.nextRequest(Duration.ofMinutes(1)).orElseThrow().accept(b.qp, options));
    a.device.connect(a.qp, End.addressOf(b.device, 7471), options);
    network.join();
  }

  /** Stops both ends in mid-flight, and starts again while their old packets are still about. */
  private void interrupt() throws Exception {
    List<End> order = random.nextBoolean() ? List.of(a, b) : List.of(b, a);
    int[] psns = {a.qp.query(Attribute.SQ_PSN).orElse(0), a.qp.query(Attribute.RQ_PSN).orElse(0)};
    boolean first = world.interrupt(order.getFirst());
    if (world.interrupt(order.getLast()) && first && shape == Shape.RC) {
      a.settings.psn = Psn.add(psns[0], random.nextInt(1 << 20, 15 << 20));
      b.settings.psn = Psn.add(psns[1], random.nextInt(1 << 20, 15 << 20));
    } else {
      makeEnds();
    }
    connect(false);
  }

  private void storm(boolean harsh) throws InterruptedException {
    world.unleash(harsh ? 0.4 : 0.03, timeoutNanos / 4);
    if (paged) {
      world.pageOut(harsh ? timeoutNanos / 4 : 12 * timeoutNanos);
    }
    long start = network.now().toNanos();
    long end = start + (harsh ? 3 * timeoutNanos / 2 : 200 * timeoutNanos);
    long cut = harsh && random.nextBoolean() ? random.nextLong(start, end) : Long.MAX_VALUE;
    long enough = posted() + 50;
    while (network.now().toNanos() < end && posted() < enough) {
      if (network.now().toNanos() >= cut) {
        network.partition(a.device, b.device);
      }
      Traffic chosen = traffic.get(random.nextInt(traffic.size()));
      chosen.postSome();
      chosen.postReceives(false);
      QueuePair qp = chosen.from().qp;
      if (random.nextInt(qp.state() == QueuePairState.SQD ? 3 : 30) == 0) {
        qp.modify(qp.state() == QueuePairState.SQD ? QueuePairState.RTS : QueuePairState.SQD);
      }
      world.passAWhile();
      collect();
    }
    a.qp
        .congestion()
        .filter(status -> status.bytesPerSecond() != CongestionControl.UNLIMITED)
        .ifPresent(
            status ->
                world.throttled.add(
                    status.algorithm() + (status.selectiveRepeat() ? " selective" : " go-back")));
  }

  private long posted() {
    return traffic.stream().mapToLong(Traffic::posted).sum();
  }

  private void drain() throws InterruptedException {
    Duration deadline = network.now().plus(HEALING);
    traffic.forEach(one -> one.from().qp.modify(QueuePairState.RTS));
    do {
      assertThat(network.now()).as("progress after healing").isLessThan(deadline);
      traffic.forEach(one -> one.postReceives(true));
      network.sleep(world.delay.multipliedBy(4).plusNanos(50_000));
      collect();
    } while (!traffic.stream().allMatch(Traffic::isDrained));
    traffic.forEach(Traffic::checkTarget);
  }

  private void collect() {
    for (End end : List.of(a, b)) {
      while (end.cq.poll(completion)) {
        if (completion.status() != CompletionStatus.SUCCESS) {
          throw new AssertionError(completion);
        }
        boolean received = completion.kind().name().startsWith("RECEIVE");
        for (Traffic one : traffic) {
          if (received && one.to().equals(end)) {
            one.onReceiveCompletion(completion);
          } else if (!received && one.from().equals(end)) {
            one.onSendCompletion(completion);
          }
        }
      }
    }
  }
}
