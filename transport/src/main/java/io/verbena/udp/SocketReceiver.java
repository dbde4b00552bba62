package io.verbena.udp;

import io.verbena.engine.Engine;
import io.verbena.link.InboundPacket;
import io.verbena.link.RoceFraming;
import io.verbena.loop.LoopReceiver;
import io.verbena.loop.NettyLoop;
import io.verbena.loop.PollingLease;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Packet;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Receives from a device's sockets. It keeps the packets of its own engine's queue pairs, and hands
 * runs of the others to their loops.
 */
final class SocketReceiver implements LoopReceiver, DatagramHandler {
  /** A poll costs a system call for each socket, so quiet ones are looked at less often. */
  private static final int QUIET_SOCKET_PERIOD = 16;

  private final List<RoceSocket> addresses;
  private final List<CrossLoopRing> others;
  private final Map<Gid, RoceSocket> groups = new HashMap<>();
  private final List<RoceSocket> unregistered = new ArrayList<>();
  private final List<RoceSocket> leaving = new ArrayList<>();
  private final List<RoceSocket> released = new ArrayList<>();

  @SuppressWarnings("NullAway.Init") // Set by each receive(), for accept().
  private Engine engine;

  private volatile List<RoceSocket> sockets;
  private volatile RoceSocket busy;
  private volatile boolean pendingWork = true;
  private int polls;

  /** Makes a receiver for the first loop, with the way to each further one. */
  SocketReceiver(List<RoceSocket> addresses, List<CrossLoopRing> others) {
    this.addresses = List.copyOf(addresses);
    this.others = others;
    this.sockets = this.addresses;
    this.busy = addresses.getFirst();
    unregistered.addAll(addresses);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Volatile stores are not free, and it seldom changes.
  public boolean receive(Engine engine, boolean thorough) {
    this.engine = engine;
    if (!thorough && ++polls % QUIET_SOCKET_PERIOD != 0) {
      return busy.receive(this);
    }
    boolean any = false;
    List<RoceSocket> all = sockets;
    for (int index = 0; index < all.size(); index++) {
      RoceSocket socket = all.get(index);
      if (socket.receive(this)) {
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
    if (others.isEmpty() || packetLength < Packet.MIN_LENGTH || framing.isForGroup()) {
      framing.split(arrival, offset, length, packetLength, engine);
      return;
    }
    int end = offset + length;
    for (int start = offset, at = offset; start < end; start = at) {
      int owner = ownerAt(arrival, start, end);
      do {
        at = Math.min(end, at + packetLength);
      } while (at < end && ownerAt(arrival, at, end) == owner);
      if (owner == 0) {
        framing.split(arrival, start, at - start, packetLength, engine);
      } else if (!others.get(owner - 1).offer(arrival, start, at - start, packetLength)) {
        engine.count(Counter.DROPPED_LOOP_BACKLOG, Math.ceilDiv(at - start, packetLength));
      }
    }
  }

  /** The number is not yet checked by the ICRC; the loop that it picks will do that. */
  private int ownerAt(InboundPacket arrival, int at, int end) {
    int number = end - at < Bth.LENGTH ? 0 : arrival.buffer().bytes().getInt(at + 4) & 0xFFFFFF;
    return Engine.ownerOf(number, others.size() + 1);
  }

  @Override
  public void join(Gid group, int gidIndex) throws IOException {
    RoceSocket socket = addresses.get(gidIndex).openGroup(group);
    groups.put(group, socket);
    unregistered.add(socket);
    listSockets();
  }

  @Override
  public void leave(Gid group) {
    RoceSocket socket = groups.remove(group);
    if (socket != null) {
      if (unregistered.remove(socket)) {
        socket.close();
      } else {
        leaving.add(socket);
      }
      busy = addresses.getFirst();
      listSockets();
    }
  }

  private void listSockets() {
    pendingWork = true;
    sockets = Stream.concat(addresses.stream(), groups.values().stream()).toList();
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
    List<RoceSocket> done = released.stream().filter(socket -> !socket.needsLoop()).toList();
    done.forEach(RoceSocket::close);
    released.removeAll(done);
  }

  @Override
  public boolean needsLoop() {
    List<RoceSocket> all = sockets;
    for (int index = 0; index < all.size(); index++) {
      if (all.get(index).needsLoop()) {
        return true;
      }
    }
    return false;
  }

  @Override
  public boolean awaitPacket(long nanos) {
    return others.isEmpty() && busy.awaitPacket(nanos);
  }

  @Override
  public boolean busySourceNeedsLoop() {
    return busy.needsLoop();
  }

  @Override
  public void release(NettyLoop loop) {
    leaving.addAll(sockets);
    leaving.forEach(RoceSocket::release);
    released.addAll(leaving);
    leaving.clear();
    groups.clear();
    while (released.stream().anyMatch(RoceSocket::needsLoop)) {
      loop.prepareToBlock();
      loop.block(PollingLease.TICK_NANOS);
    }
  }

  @Override
  public void close() {
    released.forEach(RoceSocket::close);
  }
}
