package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.Engine;
import io.verbena.link.InboundPacket;
import io.verbena.link.RoceFraming;
import io.verbena.loop.LoopReceiver;
import io.verbena.loop.NettyLoop;
import io.verbena.loop.PollingLease;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Packet;
import io.verbena.reuseport.PortGroup;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Receives from a device's sockets. It keeps the packets of its own engine's queue pairs, and hands
 * runs of the others to their loops.
 */
final class SocketReceiver implements LoopReceiver, DatagramHandler, PortGroup.Receiver {
  /** A poll costs a system call for each socket, so quiet ones are looked at less often. */
  private static final int QUIET_SOCKET_PERIOD = 16;

  /** For so many polls after a second socket has had traffic, all are looked at. */
  private static final int POLLS_OF_ALL = 64;

  private record Membership(Gid group, int gidIndex) {}

  private final HostPort host;
  private final @Nullable PortGroup group;
  private final List<CrossLoopRing> others;
  private final Map<Membership, RoceSocket> groups = new HashMap<>();
  private final List<RoceSocket> unregistered = new ArrayList<>();
  private final List<RoceSocket> leaving = new ArrayList<>();
  private final List<RoceSocket> released = new ArrayList<>();

  /** Set by each receive(), for the packets that it brings. */
  private @Nullable Engine engine;

  private volatile List<RoceSocket> sockets;
  private volatile @Nullable RoceSocket busy;
  private volatile boolean pendingWork = true;
  private int polls;
  private int pollsOfAll;

  /** Makes a receiver for the first of so many loops. */
  SocketReceiver(HostPort host, int loops) {
    this.host = host;
    group = host.group();
    others = Stream.generate(() -> new CrossLoopRing(host.table)).limit(loops - 1L).toList();
    sockets = host.table.sockets();
    busy = sockets.isEmpty() ? null : sockets.getFirst();
    unregistered.addAll(sockets);
  }

  /** The receivers of the other loops. */
  List<CrossLoopRing> handoffs() {
    return others;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Volatile stores are not free, and it seldom changes.
  public boolean receive(Engine engine, boolean thorough) {
    this.engine = engine;
    RoceSocket last = busy;
    if (!thorough && pollsOfAll == 0 && ++polls % QUIET_SOCKET_PERIOD != 0) {
      return last != null && last.receive(this);
    }
    pollsOfAll = Math.max(0, pollsOfAll - 1);
    boolean any = false;
    List<RoceSocket> all = sockets;
    for (int index = 0; index < all.size(); index++) {
      RoceSocket socket = all.get(index);
      if (socket.receive(this)) {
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
  public void accept(
      InboundPacket arrival, RoceFraming framing, int offset, int length, int packetLength) {
    if (group == null || !group.takeProbe(arrival, offset, length)) {
      distribute(arrival, framing, offset, length, packetLength, group != null && !group.isAlone());
    }
  }

  @Override
  public void acceptForwarded(InboundPacket arrival, int length, int packetLength) {
    if (engine != null) {
      distribute(
          arrival,
          host.table.row(arrival.gidIndex()).socket.framing(),
          0,
          length,
          packetLength,
          false);
    }
  }

  /** Cuts a datagram into the runs of each loop, and if {@code shared} of each other process. */
  private void distribute(
      InboundPacket arrival,
      RoceFraming framing,
      int offset,
      int length,
      int packetLength,
      boolean shared) {
    if ((others.isEmpty() && !shared) || packetLength < Packet.MIN_LENGTH || framing.isForGroup()) {
      deliver(0, arrival, framing, offset, length, packetLength);
      return;
    }
    int end = offset + length;
    for (int start = offset, at = offset; start < end; start = at) {
      int owner = ownerAt(arrival, start, Math.min(packetLength, end - start), shared);
      do {
        at = Math.min(end, at + packetLength);
      } while (at < end && ownerAt(arrival, at, Math.min(packetLength, end - at), shared) == owner);
      if (owner >= 0) {
        deliver(owner, arrival, framing, start, at - start, packetLength);
      } else if (!requireNonNull(group)
          .forward(-owner, arrival, start, at - start, packetLength, start == offset)) {
        requireNonNull(engine)
            .count(Counter.DROPPED_LOOP_BACKLOG, Math.ceilDiv(at - start, packetLength));
      }
    }
  }

  private void deliver(
      int loop,
      InboundPacket arrival,
      RoceFraming framing,
      int offset,
      int length,
      int packetLength) {
    int packets = length <= packetLength ? 1 : Math.ceilDiv(length, packetLength);
    SocketTable.Row row = host.table.row(arrival.gidIndex());
    row.packetsReceived += packets;
    row.bytesReceived += length;
    if (loop == 0) {
      framing.split(arrival, offset, length, packetLength, requireNonNull(engine));
    } else if (!others.get(loop - 1).offer(arrival, offset, length, packetLength)) {
      requireNonNull(engine).count(Counter.DROPPED_LOOP_BACKLOG, packets);
    }
  }

  /** A loop, or minus another process's slot. Whoever gets the packet will check its ICRC. */
  private int ownerAt(InboundPacket arrival, int at, int length, boolean shared) {
    int slot =
        shared ? requireNonNull(group).otherOwnerOf(arrival, at, length) : PortGroup.NO_OTHER;
    int number = length < Bth.LENGTH ? 0 : arrival.buffer().bytes().getInt(at + 4) & 0xFFFFFF;
    return slot == PortGroup.NO_OTHER ? Engine.ownerOf(number, others.size() + 1) : -slot;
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

  void add(RoceSocket socket) {
    unregistered.add(socket);
    listSockets();
  }

  /** Closes a socket that the table no longer has, once the loop has let it go. */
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
    sockets = Stream.concat(host.table.sockets().stream(), groups.values().stream()).toList();
    busy = sockets.isEmpty() ? null : sockets.getFirst();
  }

  @Override
  public boolean hasPendingWork() {
    return pendingWork;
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
    return others.isEmpty() && last != null && last.awaitPacket(nanos);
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
    host.close();
  }
}
