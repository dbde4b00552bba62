package io.verbena.fabric;

import io.verbena.fabric.control.FabricChannel;
import io.verbena.fabric.control.FabricSockets;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Takes connections from commands and programs, each on a thread of its own. */
final class FabricControlServer implements AutoCloseable {
  /** How long a client's thread gets to finish, as a capture has to. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private final FabricRequestHandler controls;
  private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private final Map<FabricChannel, Thread> clients = new ConcurrentHashMap<>();
  private final Path socket;

  FabricControlServer(FabricRequestHandler controls) throws IOException {
    this.controls = controls;
    socket = FabricSockets.bind(server);
    Thread.ofPlatform().name("verbena-control").daemon().start(this::accept);
  }

  private void accept() {
    while (server.isOpen()) {
      try {
        FabricChannel channel = new FabricChannel(server.accept());
        Thread thread =
            Thread.ofPlatform().name("verbena-control").daemon().unstarted(() -> serve(channel));
        clients.put(channel, thread);
        thread.start();
      } catch (IOException _) {
        // Closed, or out of descriptors for now.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
      }
    }
  }

  private void serve(FabricChannel channel) {
    try (channel) {
      while (true) {
        try {
          controls.serve(channel.read(), channel);
        } catch (IOException | IllegalArgumentException e) {
          channel.refuse(
              String.valueOf(e.getMessage())); // This throws too, if the client has gone.
          return;
        }
      }
    } catch (IOException _) {
      // The client has gone.
    } finally {
      clients.remove(channel);
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    clients.keySet().forEach(FabricChannel::close);
    try {
      for (Thread thread : clients.values()) {
        thread.join(GRACE.toMillis());
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    FabricSockets.remove(socket);
  }
}
