package io.verbena.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.verbena.conformance.serve.ConformanceServer;
import io.verbena.verbs.Device;
import io.verbena.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;

/** A software device behind a server, on loopback. */
public final class Served implements AutoCloseable {
  final List<String> log = new CopyOnWriteArrayList<>();
  private final InetAddress host = freshAddress();
  private final Device device =
      Device.open(new DeviceOptions().device(DeviceOptions.SOFTWARE).address(host));
  private final ConformanceServer server;
  private final FutureTask<Void> serving;

  public Served(String description) throws IOException {
    server = new ConformanceServer(device, description, new InetSocketAddress(host, 0), log::add);
    serving =
        new FutureTask<>(
            () -> {
              server.serve(false);
              return null;
            });
    Thread.ofPlatform().daemon().start(serving);
  }

  /** Every end needs UDP port 4791, and so an address that no other test has. */
  public static InetAddress freshAddress() throws IOException {
    byte[] address = {127, 0, 0, 1};
    for (int i = 1; i < address.length; i++) {
      address[i] = (byte) ThreadLocalRandom.current().nextInt(1, 255);
    }
    return InetAddress.getByAddress(address);
  }

  public InetSocketAddress address() {
    return new InetSocketAddress(host, server.port());
  }

  @Override
  public void close() throws IOException {
    try (device) {
      server.close();
      await()
          .pollInterval(Duration.ofMillis(1))
          .atMost(Duration.ofMinutes(1))
          .until(serving::isDone);
      assertThat(serving).succeedsWithin(Duration.ZERO);
    }
  }
}
