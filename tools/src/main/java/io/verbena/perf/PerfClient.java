package io.verbena.perf;

import io.verbena.verbs.Device;
import io.verbena.verbs.Endpoint;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.Port;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.RejectedException;
import io.verbena.verbs.RemoteMemory;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Connects to a {@link PerfListener} and measures against it.
 *
 * @param listener its address and connection manager port
 * @param udpPort the UDP port of the listener's device
 */
public record PerfClient(Device device, InetSocketAddress listener, int udpPort) {
  private static final int REJECTED_NO_LISTENER = 8;
  private static final int REJECTED_BY_PROGRAM = 28;

  /** The listener zeroes and fills its memory before it accepts: no slower than this, we assume. */
  private static final long SET_UP_BYTES_PER_SECOND = 128 << 20;

  /** Runs on the calling thread, which spins throughout. */
  public PerfResult run(
      PerfWorkload workload, Duration warmUp, Duration duration, ProgressObserver progress)
      throws IOException {
    // Long enough for a listener to give up on a client that died.
    long giveUp = System.nanoTime() + PerfControlProtocol.TIMEOUT.plusSeconds(2).toNanos();
    while (true) {
      try (PerfResources resources = new PerfResources(device, workload)) {
        return run(resources, workload, warmUp, duration, progress);
      } catch (RejectedException e) {
        if (!PerfRejection.from(e.privateData()).equals(PerfRejection.BUSY)
            || System.nanoTime() - giveUp > 0) {
          throw explained(e);
        }
        LockSupport.parkNanos(PerfControlProtocol.TICK.toNanos());
      }
    }
  }

  private PerfResult run(
      PerfResources resources,
      PerfWorkload workload,
      Duration warmUp,
      Duration duration,
      ProgressObserver progress)
      throws IOException {
    MemoryRegion region = resources.allocate(workload.clientBytes());
    PerfHandshake hello =
        new PerfHandshake(workload, ThreadLocalRandom.current().nextLong(), PerfResources.CONTROL);
    ClientControlConnection control = new ClientControlConnection(resources);
    Endpoint endpoint = connect(resources, control.queuePair(), hello);
    RemoteMemory remote = RemoteMemory.from(endpoint.privateData());
    ClientQueuePair[] qps = new ClientQueuePair[workload.queuePairs()];
    for (int i = 0; i < qps.length; i++) {
      qps[i] = new ClientQueuePair(resources, workload, i, region, remote);
      connect(resources, qps[i].queuePair(), hello.forQp(i));
    }
    try {
      return new PerfRunner(resources, workload, control, qps, progress)
          .run(warmUp, duration, device, endpoint.pathMtu());
    } catch (IOException e) {
      throw new IOException("Lost the listener at " + where() + ". " + e.getMessage(), e);
    }
  }

  private Endpoint connect(PerfResources resources, QueuePair queuePair, PerfHandshake hello)
      throws IOException {
    var options = resources.connectOptions(hello.toBytes()).udpPort(udpPort);
    long setUpSeconds = hello.workload().listenerBytes() / SET_UP_BYTES_PER_SECOND;
    options.timeout(options.timeout().plusSeconds(setUpSeconds));
    try {
      return resources.own(device.connect(queuePair, listener, options));
    } catch (RejectedException e) {
      throw e;
    } catch (ConnectException e) {
      throw new IOException(e.getMessage() + " Is `verbena perf --listen` running there?", e);
    }
  }

  private IOException explained(RejectedException e) {
    return switch (e.reason()) {
      case REJECTED_NO_LISTENER ->
          new IOException(
              "Nothing listens at %s: run `verbena perf --listen` there, with the same --port."
                  .formatted(where()),
              e);
      case REJECTED_BY_PROGRAM ->
          new IOException(
              "The listener at %s refused. %s"
                  .formatted(where(), PerfRejection.from(e.privateData()).reason()),
              e);
      default -> e;
    };
  }

  private String where() {
    if (device.port().linkLayer() == Port.LinkLayer.INFINIBAND) {
      return listener.getHostString() + " port " + listener.getPort();
    }
    return "%s port %d (UDP port %d)"
        .formatted(listener.getAddress().getHostAddress(), listener.getPort(), udpPort);
  }
}
