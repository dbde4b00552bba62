package io.verbena.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.cable.Impairment;
import io.verbena.verbs.CongestionControl;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** H0 sends to H7 across three switches, the first of which has slow links to the second. */
class TelemetryTest {
  private static final long SLOW = 100_000_000;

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
    public Flow start(Path path) {
      return new Flow() {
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
    Impairment slow = new Impairment(0, 0, 0, SLOW);
    for (int uplink : List.of(3, 4)) {
      net.fabric.loop().run(() -> net.node("L0").link(uplink).impair(slow, Impairment.NONE));
    }
    return net;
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
