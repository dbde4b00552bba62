package io.verbena.udp;

import static java.util.Objects.requireNonNull;

import io.verbena.engine.DirectPath;
import io.verbena.engine.Engine;
import io.verbena.link.InboundPacket;
import io.verbena.link.PortShare;
import io.verbena.link.RoceFraming;
import io.verbena.loop.EventLoop;
import io.verbena.loop.NativeTrainKernel;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Packet;
import io.verbena.reuseport.PortGroup;
import io.verbena.verbs.Counter;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Gives one event loop the packets of its own queue pairs, and hands runs of any others to their
 * loops. Only the first loop deals with other processes. Used inside that one loop's engine.
 */
final class PacketSorter
    implements DatagramHandler, PortGroup.Receiver, CrossLoopRing.Reader, DirectPath.Loops {
  private final SocketTable table;
  private final @Nullable PortGroup group;
  private final int loop;

  /** The ring of each loop that is active, once there are two. The device's sorters share this. */
  private final AtomicReferenceArray<@Nullable CrossLoopRing> rings;

  private final Map<RoceSocket, RoceFraming> framings = new WeakHashMap<>();

  @SuppressWarnings("NullAway.Init") // Set by start(), before any other call.
  private Engine engine;

  PacketSorter(HostPort host, int loop, AtomicReferenceArray<@Nullable CrossLoopRing> rings) {
    table = host.table;
    group = host.group();
    this.loop = loop;
    this.rings = rings;
  }

  void start(Engine own) {
    engine = own;
  }

  @Override
  public int count() {
    return rings.length();
  }

  @Override
  public int own() {
    return loop;
  }

  void openRing(EventLoop reader) {
    if (rings.get(loop) == null) {
      rings.set(loop, new CrossLoopRing(reader));
    }
  }

  /** Takes what other loops have handed to this one. Returns whether there was any. */
  boolean readRing() {
    CrossLoopRing ring = rings.get(loop);
    return ring != null && ring.read(this);
  }

  /** From anywhere. */
  boolean isRingEmpty() {
    CrossLoopRing ring = rings.get(loop);
    return ring == null || ring.isEmpty();
  }

  @Override
  public boolean offer(
      int to, InboundPacket from, int offset, int length, int packetLength, int packed) {
    return requireNonNull(rings.get(to))
        .offer(CrossLoopRing.SORTED, from, offset, length, packetLength, packed);
  }

  @Override
  public void accept(
      InboundPacket arrival, RoceFraming framing, int offset, int length, int packetLength) {
    acceptVia(loop, arrival, framing, offset, length, packetLength);
  }

  private void acceptVia(
      int via,
      InboundPacket arrival,
      RoceFraming framing,
      int offset,
      int length,
      int packetLength) {
    if (loop > 0 || group == null) {
      distribute(arrival, framing, offset, length, packetLength, false);
    } else if (!group.takeProbe(via, arrival, offset, length)) {
      distribute(arrival, framing, offset, length, packetLength, !group.isAlone());
    }
  }

  @Override
  public void acceptForwarded(InboundPacket arrival, int length, int packetLength) {
    distribute(arrival, framingOf(arrival), 0, length, packetLength, false);
  }

  @Override
  public void accept(
      int via, InboundPacket arrival, int offset, int length, int packetLength, int packed) {
    if (packed != DirectPath.SEALED) {
      arrival.destination(table.row(arrival.gidIndex()).gid);
      DirectPath.receive(engine, arrival, offset, length, packetLength, packed);
      engine.endOfTrain();
    } else if (via == CrossLoopRing.SORTED) {
      framingOf(arrival).split(arrival, offset, length, packetLength, engine);
    } else {
      acceptVia(via, arrival, framingOf(arrival), offset, length, packetLength);
    }
  }

  private RoceFraming framingOf(InboundPacket arrival) {
    return framings.computeIfAbsent(
        table.row(arrival.gidIndex()).socket,
        socket ->
            new RoceFraming(socket.address().gid(), socket.udpPort(), NativeTrainKernel.INSTANCE));
  }

  /** Cuts a datagram into the runs of each loop, and if {@code shared} of each other process. */
  private void distribute(
      InboundPacket arrival,
      RoceFraming framing,
      int offset,
      int length,
      int packetLength,
      boolean shared) {
    if ((count() == 1 && !shared) || packetLength < Packet.MIN_LENGTH || framing.isForGroup()) {
      deliver(loop, arrival, framing, offset, length, packetLength);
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
        engine.count(Counter.DROPPED_LOOP_BACKLOG, Math.ceilDiv(at - start, packetLength));
      }
    }
  }

  private void deliver(
      int owner,
      InboundPacket arrival,
      RoceFraming framing,
      int offset,
      int length,
      int packetLength) {
    int packets = length <= packetLength ? 1 : Math.ceilDiv(length, packetLength);
    // The first loop sorts anew what it gets, since some of that is for other processes.
    int via = owner == 0 && loop > 0 ? loop : CrossLoopRing.SORTED;
    if (via == CrossLoopRing.SORTED) {
      table.row(arrival.gidIndex()).countReceived(packets, length);
    }
    if (owner == loop) {
      framing.split(arrival, offset, length, packetLength, engine);
    } else if (!requireNonNull(rings.get(owner))
        .offer(via, arrival, offset, length, packetLength, DirectPath.SEALED)) {
      engine.count(Counter.DROPPED_LOOP_BACKLOG, packets);
    }
  }

  /**
   * A loop, or minus another process's slot. Whoever gets the packet will check its ICRC. A loop is
   * activated inside the first, so that one can safely drop the packets of any that is not.
   */
  private int ownerAt(InboundPacket arrival, int at, int length, boolean shared) {
    int slot =
        shared ? requireNonNull(group).otherOwnerOf(arrival, at, length) : PortGroup.NO_OTHER;
    if (slot != PortGroup.NO_OTHER) {
      return -slot;
    }
    int number = length < Bth.LENGTH ? 0 : arrival.buffer().bytes().getInt(at + 4) & 0xFFFFFF;
    int owner = Engine.ownerOf(number, count());
    boolean foreign = group != null && number >>> (24 - PortShare.SLOT_BITS) != group.slot();
    return foreign || rings.get(owner) == null ? 0 : owner;
  }
}
