package io.verbena.rc;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.sim.SimulatedNetwork;
import io.verbena.testing.End;
import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.RemoteMemory;
import io.verbena.verbs.SendRequest;
import java.net.InetAddress;
import java.time.Duration;

/** Two connected Verbenas on a simulated network, which have agreed and measured a round trip. */
final class Pair implements AutoCloseable {
  static final int MTU = 1024;
  static final int BYTES = 256 * MTU;

  final SimulatedNetwork network = new SimulatedNetwork(3);
  final End near;
  final End far;

  Pair(DeviceOptions nearOptions, DeviceOptions farOptions) {
    near = end(nearOptions, "192.0.2.1");
    far = end(farOptions, "192.0.2.2");
  }

  Pair() {
    this(new DeviceOptions(), new DeviceOptions());
  }

  private End end(DeviceOptions options, String address) {
    Device device =
        network.addDevice(options.address(InetAddress.ofLiteral(address)), Mtu.MTU_1024);
    End end = new End(device, BYTES, qp -> qp.sendDepth(64).receiveDepth(64));
    end.settings.logWindow = 13;
    end.settings.reads = 16;
    return end;
  }

  Pair connect() throws InterruptedException {
    End.connect(near, far);
    assertThat(near.qp.extensions(Duration.ofSeconds(5))).isPresent();
    assertThat(far.qp.extensions(Duration.ofSeconds(5))).isPresent();
    return this;
  }

  /** A request of the near end, between the starts of the two regions. */
  SendRequest request(SendRequest.Kind kind, int bytes) {
    RemoteMemory remote = far.region.remote();
    SendRequest request = near.request(0, bytes);
    return switch (kind) {
      case READ -> request.read(remote.address(), remote.rkey());
      case WRITE -> request.write(remote.address(), remote.rkey());
      default -> request.send();
    };
  }

  /** Keeps 64 requests of the whole region posted until {@code count} are done; returns Gbit/s. */
  double stream(SendRequest.Kind kind, int count) throws InterruptedException {
    Duration start = network.now();
    for (int posted = 0, done = 0; done < count; done++) {
      for (; posted < Math.min(count, done + 64); posted++) {
        if (kind == SendRequest.Kind.SEND) {
          far.receiveInto(0, 0, BYTES);
        }
        near.qp.postSend(request(kind, BYTES));
      }
      near.nextSuccess();
      if (kind == SendRequest.Kind.SEND) {
        far.nextSuccess();
      }
    }
    return 8.0 * BYTES * count / network.now().minus(start).toNanos();
  }

  /** Of both ends. */
  long count(Counter counter) {
    return near.device.counter(counter) + far.device.counter(counter);
  }

  CongestionStatus status() {
    return near.qp.congestion().orElseThrow();
  }

  @Override
  public void close() {
    network.close();
  }
}
