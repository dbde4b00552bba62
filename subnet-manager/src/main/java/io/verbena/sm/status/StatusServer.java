package io.verbena.sm.status;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.function.Supplier;

/** Writes the status to whoever connects. It reads nothing, so it cannot be told anything. */
public final class StatusServer implements AutoCloseable {
  private final ServerSocketChannel server;
  private final Path socket;
  private final Supplier<SmStatus> status;

  private StatusServer(ServerSocketChannel server, Path socket, Supplier<SmStatus> status) {
    this.server = server;
    this.socket = socket;
    this.status = status;
  }

  /** Starts to serve, in place of any socket that a killed SM left. Only our user can connect. */
  public static StatusServer start(Path cache, long guid, Supplier<SmStatus> status)
      throws IOException {
    Path directory = Files.createDirectories(StatusSockets.directory(cache));
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
    Path socket = StatusSockets.of(cache, guid);
    Files.deleteIfExists(socket);
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      StatusSockets.reach(socket, server::bind);
    } catch (IOException e) {
      server.close();
      throw e;
    }
    StatusServer started = new StatusServer(server, socket, status);
    Thread.ofPlatform().name("verbena-sm-status").daemon().start(started::serve);
    return started;
  }

  private void serve() {
    while (server.isOpen()) {
      try {
        SocketChannel client = server.accept();
        // A client that does not read holds up only its own thread.
        Thread.startVirtualThread(() -> answer(client));
      } catch (IOException e) {
        return; // Closed.
      }
    }
  }

  private void answer(SocketChannel client) {
    try (client) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      StatusFormat.write(status.get(), new DataOutputStream(bytes));
      client.write(ByteBuffer.wrap(bytes.toByteArray()));
    } catch (IOException e) {
      // The client has gone.
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    Files.deleteIfExists(socket);
  }
}
