package io.verbena.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbena.verbs.Access;
import io.verbena.verbs.ConnectOptions;
import io.verbena.verbs.Connection;
import io.verbena.verbs.Device;
import io.verbena.verbs.Listener;
import io.verbena.verbs.MemoryRegion;
import io.verbena.verbs.RemoteMemory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Random;
import java.util.concurrent.FutureTask;

/** A connection whose every byte is checked. It has the usual ACK timeout, 14, and 7 retries. */
final class Flow implements AutoCloseable {
  private static final int BYTES = 256 << 10;

  private final MemoryRegion source;
  private final MemoryRegion target;
  private final Connection client;
  private final Connection server;
  private final Random random = new Random(1);

  Flow(Device from, Device to, String name) throws Exception {
    source = from.allocate(BYTES);
    target = to.allocate(BYTES, Access.REMOTE_WRITE, Access.REMOTE_READ);
    try (Listener listener = to.listen(0)) {
      FutureTask<Connection> accepted =
          new FutureTask<>(() -> listener.accept(new ConnectOptions()));
      Thread.startVirtualThread(accepted);
      client =
          from.connect(
              InetSocketAddress.createUnresolved(name, listener.port()),
              new ConnectOptions().ackTimeout(14).retryCount(7).timeout(Running.PATIENCE));
      server = accepted.get();
    }
  }

  Connection client() {
    return client;
  }

  Connection server() {
    return server;
  }

  /** Writes new bytes, and reads them back. */
  void move(int rounds) throws IOException {
    byte[] bytes = new byte[BYTES];
    RemoteMemory remote = target.remote();
    for (int round = 0; round < rounds; round++) {
      random.nextBytes(bytes);
      source.segment().copyFrom(MemorySegment.ofArray(bytes));
      client.write(source.slice(0, BYTES), remote);
      source.segment().fill((byte) 0);
      client.read(remote, source.slice(0, BYTES));
      assertThat(source.segment().mismatch(MemorySegment.ofArray(bytes))).isEqualTo(-1);
    }
  }

  @Override
  public void close() throws IOException {
    client.close();
    server.close();
  }
}
