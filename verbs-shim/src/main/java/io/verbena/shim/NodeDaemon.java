package io.verbena.shim;

import static io.verbena.shim.os.Errno.EADDRINUSE;

import io.verbena.node.ChannelAdapter;
import io.verbena.shim.adapter.Adapter;
import io.verbena.shim.adapter.FileTree;
import io.verbena.shim.adapter.IbLayer;
import io.verbena.shim.os.Libc;
import io.verbena.shim.os.Refused;
import io.verbena.shim.os.Watcher;
import io.verbena.shim.program.Protocol;
import io.verbena.udp.FabricLoop;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Serves the programs of {@code verbena run --node}, on the fabric's own thread. Until its first
 * program comes, an adapter costs only a socket.
 */
public final class NodeDaemon implements AutoCloseable {
  private final FabricLoop loop;
  private final List<Integer> listeners = new ArrayList<>();
  private final Map<Server, FileTree> servers = new LinkedHashMap<>();
  private boolean closed;

  private NodeDaemon(FabricLoop loop) {
    this.loop = loop;
  }

  /** Serves nothing but on Linux, where alone {@code verbena run} works. */
  public static NodeDaemon start(FabricLoop loop) throws IOException {
    NodeDaemon daemon = new NodeDaemon(loop);
    if (!Daemon.isOnLinux() || loop.adapters().isEmpty()) {
      return daemon;
    }
    try {
      daemon.listen();
    } catch (IOException | Refused e) {
      daemon.listeners.forEach(Libc::close);
      throw e instanceof IOException taken
          ? taken
          : new SocketException(
              "Each adapter needs a socket. " + e.getMessage() + " Raise `ulimit -Hn`.");
    }
    return daemon;
  }

  private void listen() throws IOException {
    Hub hub = new Hub(loop.timers());
    for (ChannelAdapter node : loop.adapters()) {
      int listener = hub.sockets.listen(Protocol.socketName(node.name()));
      if (listener < 0) {
        throw new BindException(
            listener == -EADDRINUSE
                ? "Another running fabric has an adapter %s too. Stop it, rename the adapter, or use another network namespace."
                    .formatted(node.name())
                : "Cannot open the socket of %s: %s."
                    .formatted(node.name(), Libc.describe(-listener)));
      }
      listeners.add(listener);
      hub.watcher.watch(listener, Watcher.READABLE, _ -> serve(hub, node, listener));
    }

    loop.admit(hub);
  }

  /** Hands the socket, on which the first program waits, to a new server. */
  private void serve(Hub hub, ChannelAdapter node, int listener) {
    hub.watcher.forget(listener);
    try {
      FileTree files = new FileTree(node.name());
      Adapter adapter = hub.adapter(node.host(), new IbLayer(node));
      Server server = new Server(hub, adapter, files, listener, Optional.empty(), () -> {});
      node.port().watch((type, _) -> server.onPortEvent(type));
      servers.put(server, files);
    } catch (IOException e) {
      System.getLogger(NodeDaemon.class.getName())
          .log(System.Logger.Level.ERROR, "Cannot serve programs on {0}: {1}", node.name(), e);
      listeners.remove(Integer.valueOf(listener));
      Libc.close(listener);
    }
  }

  /** Tells the programs, and removes their files. The loop must still be running. */
  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    try {
      loop.run(
          () -> {
            servers.keySet().forEach(Server::close);
            listeners.forEach(Libc::close);
          });
    } finally {
      for (FileTree files : servers.values()) {
        files.close();
      }
    }
  }
}
