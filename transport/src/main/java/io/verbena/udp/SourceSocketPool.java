package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.link.HostQueues;
import io.verbena.link.RocePort;
import io.verbena.link.Route;
import io.verbena.link.SourcePorts;
import io.verbena.socket.UdpSocket;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The sockets from which one engine's connections send, each from its own UDP port. A socket serves
 * one peer, so packets that wait for a dead host fill no other peer's buffer.
 */
final class SourceSocketPool implements HostQueues {
  /** A connection that changes its port takes one that is open, once its peer has so many. */
  private static final int PORTS_TO_CHOOSE_FROM = 16;

  private static final int BIND_TRIES = 4;
  private static final long IDLE_NANOS = 2_000_000_000;

  private record Peer(int gidIndex, Gid source, Route.FarEnd farEnd) {}

  private final Map<Peer, PeerQueue> peers = new HashMap<>();
  private final List<PeerQueue> inBatch = new ArrayList<>();
  private final Engine engine;
  private final Function<Route, TrainSender> senders;
  private final RocePort owner;
  private final int most;
  private final Timers.Timer sweep;
  private int count;

  /** Whether a socket could not be had, so that none is tried until the next sweep. */
  private boolean refused;

  /** Makes a pool of {@code most} sockets, of which half are only for peers that have none. */
  SourceSocketPool(Engine engine, Function<Route, TrainSender> senders, RocePort owner, int most) {
    this.engine = engine;
    this.senders = senders;
    this.owner = owner;
    this.most = most;
    sweep = engine.timers().create(this::closeIdle);
  }

  /** Null if the route's packets leave from the device's own port. */
  @Nullable SourceSocket socketOf(Route route) {
    if (route.sender() instanceof SourceSocket socket && !socket.closed) {
      return socket;
    }
    SourceSocket chosen = route.sourcePort() == 0 ? null : choose(route);
    route.sender(chosen);
    return chosen;
  }

  private @Nullable SourceSocket choose(Route route) {
    Peer key = new Peer(route.gidIndex(), route.source(), route.farEnd());
    PeerQueue peer = peers.get(key);
    if (peer == null) {
      return count < most && !refused
          ? open(key, new PeerQueue(engine, senders.apply(route), route.destination()), route)
          : null;
    }
    List<SourceSocket> own = peer.sockets;
    for (SourceSocket socket : own) {
      if (socket.port() == route.sourcePort()) {
        return socket;
      }
    }
    boolean shares =
        count >= most / 2
            || refused
            || (route.hasChangedSourcePort() && own.size() >= PORTS_TO_CHOOSE_FROM);
    SourceSocket opened = shares ? null : open(key, peer, route);
    return opened != null ? opened : own.get((route.sourcePort() >> 3) % own.size());
  }

  private @Nullable SourceSocket open(Peer key, PeerQueue peer, Route route) {
    if (!sweep.isRunning()) {
      sweep.startIn(IDLE_NANOS);
    }
    int port = route.sourcePort();
    // A connection that searches holds a run of successive ports, so the tries must leave that run.
    for (int tries = 0; tries < BIND_TRIES; tries++, port = SourcePorts.after(port + 1)) {
      UdpSocket socket = senders.apply(route).openSource(port);
      if (socket != null) {
        count++;
        peers.put(key, peer);
        return peer.add(socket, port, owner.sendsTrainsTo(route.destination()));
      }
    }
    refused = true;
    return null;
  }

  private void closeIdle() {
    List<SourceSocket> idle = new ArrayList<>();
    for (PeerQueue peer : peers.values()) {
      for (SourceSocket socket : List.copyOf(peer.sockets)) {
        if (!socket.used) {
          socket.closed = true;
          peer.remove(socket);
          idle.add(socket);
        }
        socket.used = false;
      }
    }
    peers.values().removeIf(peer -> peer.sockets.isEmpty());
    count -= idle.size();
    refused = false;
    if (!idle.isEmpty()) {
      engine.conductor().offload(() -> close(idle), _ -> {});
    }
    if (count > 0) {
      sweep.startIn(IDLE_NANOS);
    }
  }

  private static int close(List<SourceSocket> sockets) {
    sockets.forEach(socket -> socket.socket().close());
    return sockets.size();
  }

  @Override
  public int room(Route route, int mtu) {
    SourceSocket socket = socketOf(route);
    return socket == null ? Integer.MAX_VALUE : Math.ceilDiv(socket.peer.roomBytes(), mtu);
  }

  @Override
  public void add(Route route, int bytes) {
    if (route.sender() instanceof SourceSocket socket) {
      if (!socket.peer.hasUnsent()) {
        inBatch.add(socket.peer);
      }
      socket.peer.onWritten(bytes);
    }
  }

  @Override
  public void await(Route route, Runnable wake) {
    requireNonNull(socketOf(route)).peer.await(wake);
  }

  @Override
  public void diagnose(Route route) {
    SourceSocket socket = socketOf(route);
    if (socket != null) {
      socket.peer.explainSilence(route);
    }
  }

  /** The engine's batch has gone. */
  void onFlushed() {
    while (!inBatch.isEmpty()) {
      inBatch.removeLast().onFlushed();
    }
  }

  void close() {
    peers.values().forEach(peer -> close(peer.sockets));
    peers.clear();
  }
}
