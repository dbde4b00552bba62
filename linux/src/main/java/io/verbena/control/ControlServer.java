package io.verbena.control;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Serves a Unix socket, each client on its own thread. The socket's directory decides who may. */
public final class ControlServer implements AutoCloseable {
  /** Serves one client. The message of an IOException or IllegalArgumentException refuses it. */
  public interface Handler {
    void serve(ControlChannel client) throws IOException;
  }

  /** A client's thread gets this long to finish, as one that writes a capture has to. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private final Map<ControlChannel, Thread> clients = new ConcurrentHashMap<>();
  private final Path socket;

  /** Starts to serve, in place of any socket that a killed process left at that path. */
  public ControlServer(Path socket, ControlProtocol protocol, Handler handler) throws IOException {
    this.socket = socket;
    try {
      Files.deleteIfExists(socket);
      ControlChannel.withAddress(socket, server::bind);
    } catch (IOException e) {
      server.close();
      throw e;
    }
    Thread.ofPlatform().name("verbena-control").daemon().start(() -> accept(protocol, handler));
  }

  private void accept(ControlProtocol protocol, Handler handler) {
    Thread.Builder threads = Thread.ofPlatform().name("verbena-control").daemon();
    while (server.isOpen()) {
      try {
        ControlChannel client = new ControlChannel(server.accept(), protocol);
        Thread thread = threads.unstarted(() -> serve(client, handler));
        clients.put(client, thread);
        thread.start();
      } catch (IOException _) {
        // The server has closed, or is out of descriptors for now.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
      }
    }
  }

  private void serve(ControlChannel client, Handler handler) {
    try (client) {
      try {
        handler.serve(client);
      } catch (IOException | IllegalArgumentException e) {
        client.write("refused", String.valueOf(e.getMessage()));
      }
    } catch (IOException _) {
      // The client has gone.
    } finally {
      clients.remove(client);
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    clients.keySet().forEach(ControlChannel::close);
    try {
      for (Thread thread : clients.values()) {
        thread.join(GRACE.toMillis());
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    Files.deleteIfExists(socket);
  }
}
