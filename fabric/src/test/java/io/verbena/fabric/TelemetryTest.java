package io.verbena.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.fabric.cable.LinkImpairment;
import io.verbena.verbs.Access;
import io.verbena.verbs.CompletionQueue;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.QueuePairOptions;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import io.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** H0 sends to H7 across three switches, the first of which has slow links to the second. */
class TelemetryTest {
  private static final long SLOW = 100_000_000;
  private static final long FAST = 32_000_000_000L;
  private static final int BYTES = 2 << 20;

  private record Stamp(long queueBytes, long sentBytes, long bitsPerSecond) {}

  /** Holds nothing back, and keeps what it is shown. */
  private record Watcher(Queue<Stamp> stamps) implements CongestionControl {
    @Override
    public String name() {
      return "watcher";
    }

    @Override
    public Signal signal() {
      return Signal.TELEMETRY;
    }

    @Override
    public CongestionControl.Flow start(Path path) {
      return new CongestionControl.Flow() {
        @Override
        public void onRoundTrip() {
          Hop hop = path.hop();
          if (hop != null) {
            stamps.add(new Stamp(hop.queueBytes(), hop.sentBytes(), hop.bitsPerSecond()));
          }
        }
      };
    }
  }

  private static Running fabric(CongestionControl algorithm, boolean lastHop) throws IOException {
    DeviceOptions devices = new DeviceOptions().congestionControl(List.of(algorithm));
    Running net =
        new Running("fat-tree:4", new Fabric.Setup(List.of(), null, null, devices, lastHop))
            .managed();
    LinkImpairment slow = new LinkImpairment(0, 0, 0, SLOW);
    for (int uplink : List.of(3, 4)) {
      net.fabric.loop().run(() -> net.node("L0").link(uplink).impair(slow, LinkImpairment.NONE));
    }
    return net;
  }

  @Test
  void hpccHoldsBackASenderThatMeetsASlowLink() throws Exception {
    try (Running net = fabric(CongestionControl.hpcc(Duration.ofMillis(2)), false);
        Listener listener = net.device("H7").listen(0)) {
      Device sender = net.device("H0");
      CompletionQueue completions = sender.createCompletionQueue(4);
      QueuePair qp =
          sender
              .defaultDomain()
              .createQueuePair(QueuePairOptions.rc(completions, completions).signalAll(true));
      FutureTask<Connection> accepted =
          new FutureTask<>(() -> listener.accept(new ConnectOptions()));
      Thread.startVirtualThread(accepted);
      sender.connect(
          qp,
          InetSocketAddress.createUnresolved("H7", listener.port()),
          new ConnectOptions().ackTimeout(18).timeout(Running.PATIENCE));
      accepted.get();
      qp.extensions(Running.PATIENCE);

      MemoryRegion source = sender.allocate(BYTES);
      MemoryRegion target = net.device("H7").allocate(BYTES, Access.REMOTE_WRITE);
      source.segment().fill((byte) 7);
      RemoteMemory remote = target.remote();
      qp.postSend(new SendRequest().add(source.all()).write(remote.address(), remote.rkey()));
      WorkCompletion completion = WorkCompletion.create();
      Running.until(() -> assertThat(completions.poll(completion)).isTrue());
      assertThat(completion.status()).isEqualTo(CompletionStatus.SUCCESS);
      assertThat(target.segment().mismatch(source.segment())).isEqualTo(-1);

      CongestionStatus status = qp.congestion().orElseThrow();
      assertThat(status.algorithm()).isEqualTo("hpcc");
      // However slow this host is, the window is within what the slow link holds in a round trip.
      assertThat(status.bytesPerSecond()).isLessThan(FAST / Byte.SIZE / 2);
    }
  }

  @ParameterizedTest
  @CsvSource({"false, 100000000", "true, 32000000000"})
  void aSenderSeesTheBusiestPortOrTheLast(boolean lastHop, long bitsPerSecond) throws Exception {
    Watcher watcher = new Watcher(new ConcurrentLinkedQueue<>());
    try (Running net = fabric(watcher, lastHop);
        Flow flow = new Flow(net.device("H0"), net.device("H7"), "H7")) {
      flow.move(2);
      List<Stamp> stamps =
          watcher.stamps.stream().filter(stamp -> stamp.bitsPerSecond == bitsPerSecond).toList();
      assertThat(stamps).anyMatch(stamp -> stamp.sentBytes > 256 << 10);
      if (lastHop) {
        assertThat(watcher.stamps).noneMatch(stamp -> stamp.bitsPerSecond == SLOW);
      } else {
        assertThat(stamps).anyMatch(stamp -> stamp.queueBytes > 0);
      }
    }
  }
}
