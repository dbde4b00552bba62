package io.verbena.shim;

import static io.verbena.linux.Errno.EADDRINUSE;

import io.verbena.fabric.node.ChannelAdapter;
import io.verbena.fabric.udp.FabricLoop;
import io.verbena.linux.EpollSet;
import io.verbena.linux.ErrnoException;
import io.verbena.linux.Libc;
import io.verbena.shim.adapter.FabricAdapter;
import io.verbena.shim.adapter.IbLinkLayer;
import io.verbena.shim.adapter.SysfsDirectory;
import io.verbena.shim.program.LibraryProtocol;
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
public final class FabricNodeDaemon implements AutoCloseable {
  private final FabricLoop loop;
  private final List<Integer> listeners = new ArrayList<>();
  private final Map<AdapterServer, SysfsDirectory> servers = new LinkedHashMap<>();
  private boolean closed;

  private FabricNodeDaemon(FabricLoop loop) {
    this.loop = loop;
  }

  /** Serves nothing but on Linux, where alone {@code verbena run} works. */
  public static FabricNodeDaemon start(FabricLoop loop) throws IOException {
    FabricNodeDaemon daemon = new FabricNodeDaemon(loop);
    if (!Daemon.isOnLinux() || loop.adapters().isEmpty()) {
      return daemon;
    }
    try {
      daemon.listen();
    } catch (IOException | ErrnoException e) {
      daemon.listeners.forEach(Libc::close);
      throw e instanceof IOException taken
          ? taken
          : new SocketException(
              "Each adapter needs a socket. " + e.getMessage() + " Raise `ulimit -Hn`.");
    }
    return daemon;
  }

  private void listen() throws IOException {
    DoorbellPoller poller = new DoorbellPoller(List.of(loop.timers()), () -> {});
    for (ChannelAdapter node : loop.adapters()) {
      int listener = poller.sockets.listen(LibraryProtocol.socketName(node.name()));
      if (listener < 0) {
        throw new BindException(
            listener == -EADDRINUSE
                ? "Another running fabric has an adapter %s too. Stop it, rename the adapter, or use another network namespace."
                    .formatted(node.name())
                : "Cannot open the socket of %s: %s."
                    .formatted(node.name(), Libc.describe(-listener)));
      }
      listeners.add(listener);
      poller.watcher.watch(listener, EpollSet.READABLE, _ -> serve(poller, node, listener));
    }

    loop.setPollSource(poller);
  }

  /** Hands the socket, on which the first program waits, to a new server. */
  private void serve(DoorbellPoller poller, ChannelAdapter node, int listener) {
    poller.watcher.forget(listener);
    try {
      SysfsDirectory files = new SysfsDirectory(node.name());
      AdapterServer server =
          new AdapterServer(
              poller,
              new FabricAdapter(
                  model -> poller.adapter(node.device(), new IbLinkLayer(node), model)),
              files,
              listener,
              Optional.empty(),
              false,
              () -> {});

      servers.put(server, files);
    } catch (IOException e) {
      System.getLogger(FabricNodeDaemon.class.getName())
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
            servers.keySet().forEach(AdapterServer::close);
            listeners.forEach(Libc::close);
          });
    } finally {
      for (SysfsDirectory files : servers.values()) {
        files.close();
      }
    }
  }
}
