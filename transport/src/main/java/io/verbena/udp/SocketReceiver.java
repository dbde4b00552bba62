package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.loop.EventLoop;
import io.verbena.loop.LoopReceiver;
import io.verbena.loop.NettyLoop;
import io.verbena.loop.PollingLease;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Receives from one event loop's sockets. The first loop has those of the device's addresses and
 * multicast groups. On a shared port each other loop has a socket for each address too.
 */
final class SocketReceiver implements LoopReceiver {
  /** A poll costs a system call for each socket, so quiet ones are looked at less often. */
  private static final int QUIET_SOCKET_PERIOD = 16;

  /** For so many polls after a second socket has had traffic, all are looked at. */
  private static final int POLLS_OF_ALL = 64;

  private static final int READS_TO_CATCH_UP = 128;

  private record Membership(Gid group, int gidIndex) {}

  final PacketSorter sorter;
  private final HostPort host;
  private final Map<Integer, RoceSocket> byGidIndex = new TreeMap<>();
  private final Map<Membership, RoceSocket> groups = new HashMap<>();
  private final List<RoceSocket> unregistered = new ArrayList<>();
  private final List<RoceSocket> leaving = new ArrayList<>();
  private final List<RoceSocket> released = new ArrayList<>();

  private @Nullable EventLoop loop;
  private volatile List<RoceSocket> sockets = List.of();
  private volatile @Nullable RoceSocket busy;
  private volatile boolean pendingWork = true;
  private int polls;
  private int pollsOfAll;

  private SocketReceiver(HostPort host, PacketSorter sorter) {
    this.host = host;
    this.sorter = sorter;
  }

  /** Makes the receivers of a device's loops. */
  static List<SocketReceiver> of(HostPort host, int loops) {
    AtomicReferenceArray<@Nullable CrossLoopRing> rings = new AtomicReferenceArray<>(loops);
    List<SocketReceiver> all =
        IntStream.range(0, loops)
            .mapToObj(loop -> new SocketReceiver(host, new PacketSorter(host, loop, rings)))
            .toList();
    for (int index = 0; index < host.table.size(); index++) {
      var _ = all.getFirst().put(index, host.table.row(index).socket);
    }
    return all;
  }

  @Override
  public void activate(EventLoop own) {
    loop = own;
    if (sorter.own() > 0) {
      host.addLoop(this);
    }
  }

  /** From now on other loops can hand trains to this one. */
  void openRing() {
    sorter.openRing(requireNonNull(loop));
  }

  /** Runs an action inside this receiver's loop. */
  void runLocked(Runnable action) {
    EventLoop own = requireNonNull(loop);
    own.lock();
    try {
      action.run();
    } finally {
      own.flushAndUnlock();
    }
  }

  /** The ring comes first, since a packet that took it is older than any in a socket. */
  @Override
  public boolean receive(Engine engine, boolean thorough) {
    boolean handed = sorter.readRing();
    return receiveFromSockets(thorough) || handed;
  }

  @Override
  public void catchUp(Engine engine) {
    if (!engine.isBusy()) {
      var _ = sorter.readRing();
      int reads = sorter.own() == 0 ? 0 : READS_TO_CATCH_UP;
      while (reads > 0 && receiveFromSockets(true)) {
        reads--;
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // Volatile stores are not free, and it seldom changes.
  private boolean receiveFromSockets(boolean thorough) {
    RoceSocket last = busy;
    if (!thorough && pollsOfAll == 0 && ++polls % QUIET_SOCKET_PERIOD != 0) {
      return last != null && last.receive(sorter);
    }
    pollsOfAll = Math.max(0, pollsOfAll - 1);
    boolean any = false;
    List<RoceSocket> all = sockets;
    for (int index = 0; index < all.size(); index++) {
      RoceSocket socket = all.get(index);
      if (socket.receive(sorter)) {
        pollsOfAll = any ? POLLS_OF_ALL : pollsOfAll;
        any = true;
        if (busy != socket) {
          busy = socket;
        }
      }
    }
    return any;
  }

  @Override
  public void join(Gid group, int gidIndex) throws IOException {
    RoceSocket socket = host.table.row(gidIndex).socket.openGroup(group);
    groups.put(new Membership(group, gidIndex), socket);
    add(socket);
  }

  @Override
  public void leave(Gid group, int gidIndex) {
    RoceSocket socket = groups.remove(new Membership(group, gidIndex));
    if (socket != null) {
      remove(socket);
    }
  }

  /** Adds the socket of an address. Returns the one that it replaces, which is to be removed. */
  @Nullable RoceSocket put(int gidIndex, RoceSocket socket) {
    RoceSocket replaced = byGidIndex.put(gidIndex, socket);
    add(socket);
    return replaced;
  }

  private void add(RoceSocket socket) {
    unregistered.add(socket);
    listSockets();
  }

  /** Closes a socket that is no longer listed, once the loop has let it go. */
  void remove(RoceSocket socket) {
    if (unregistered.remove(socket)) {
      socket.close();
    } else {
      leaving.add(socket);
    }
    listSockets();
  }

  private void listSockets() {
    pendingWork = true;
    sockets = Stream.concat(byGidIndex.values().stream(), groups.values().stream()).toList();
    busy = sockets.isEmpty() ? null : sockets.getFirst();
  }

  @Override
  public boolean hasPendingWork() {
    return pendingWork || !sorter.isRingEmpty();
  }

  @Override
  public void arm() {
    List<RoceSocket> all = sockets;
    for (int index = 0; index < all.size(); index++) {
      all.get(index).arm();
    }
  }

  @Override
  public void updateRegistrations(NettyLoop loop) {
    if (!pendingWork && released.isEmpty()) {
      return;
    }
    pendingWork = false;
    unregistered.forEach(socket -> socket.register(loop));
    unregistered.clear();
    leaving.forEach(RoceSocket::release);
    released.addAll(leaving);
    leaving.clear();
    List<RoceSocket> done = released.stream().filter(socket -> !socket.isHeldByKernel()).toList();
    done.forEach(RoceSocket::close);
    released.removeAll(done);
  }

  @Override
  public boolean awaitPacket(long nanos) {
    RoceSocket last = busy;
    return sorter.isRingEmpty() && last != null && last.awaitPacket(nanos);
  }

  @Override
  public void release(NettyLoop loop) {
    leaving.addAll(sockets);
    leaving.forEach(RoceSocket::release);
    released.addAll(leaving);
    leaving.clear();
    groups.clear();
    while (released.stream().anyMatch(RoceSocket::isHeldByKernel)) {
      loop.prepareToBlock();
      loop.block(PollingLease.TICK_NANOS);
    }
  }

  @Override
  public void close() {
    released.removeAll(host.table.sockets());
    released.forEach(RoceSocket::close);
    if (sorter.own() == 0) {
      host.close();
    }
  }
}
