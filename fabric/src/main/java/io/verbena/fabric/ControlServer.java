package io.verbena.fabric;

import io.verbena.control.Channel;
import io.verbena.control.FabricSockets;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Takes connections from commands and programs, each on a thread of its own. */
final class ControlServer implements AutoCloseable {
  private final Controls controls;
  private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private final Set<Channel> channels = ConcurrentHashMap.newKeySet();
  private final Path socket;

  ControlServer(Controls controls) throws IOException {
    this.controls = controls;
    socket = FabricSockets.bind(server);
    Thread.ofPlatform().name("verbena-control").daemon().start(this::accept);
  }

  private void accept() {
    while (server.isOpen()) {
      try {
        Channel channel = new Channel(server.accept());
        channels.add(channel);
        Thread.ofPlatform().name("verbena-control").daemon().start(() -> serve(channel));
      } catch (IOException _) {
        // Closed, or out of descriptors for now.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
      }
    }
  }

  private void serve(Channel channel) {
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
      channels.remove(channel);
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    channels.forEach(Channel::close);
    FabricSockets.remove(socket);
  }
}
