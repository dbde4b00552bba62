package io.verbena.reuseport;

import static java.util.Objects.requireNonNull;

import io.verbena.link.InboundPacket;
import io.verbena.link.LocalAddress;
import io.verbena.link.PacketBuffer;
import io.verbena.link.PortShare;
import io.verbena.linux.EpollSet;
import io.verbena.socket.UdpSocket;
import io.verbena.timer.Timers;
import java.net.BindException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The devices of one user that share a UDP port, as one of them sees it. No member owns the port:
 * each has its own sockets, and the kernel steers packets among them by a {@link SteeringProgram}.
 * What it steers wrongly, as it does for a moment after a member has gone, is forwarded. Used
 * inside the first engine.
 */
public final class PortGroup implements PortShare {
  /** What {@link #otherOwnerOf} returns for a packet that is to stay. */
  public static final int NO_OTHER = 0;

  /** Takes packets that another member has forwarded. */
  public interface Receiver {
    void acceptForwarded(InboundPacket arrival, int length, int packetLength);
  }

  private static final byte STATE = 1;
  private static final byte PACKETS = 2;

  /** As {@link #PACKETS}, but the kernel should have sent them to their owner. */
  private static final byte MISSTEERED = 3;

  private static final int FORWARDING_HEADER = 64;
  private static final Duration JOINING = Duration.ofMillis(250);
  private static final long PROBE_PAUSE_NANOS = 20_000_000;
  private static final long FIRST_RETRY_NANOS = 200_000_000;
  private static final long RAREST_RETRY_NANOS = 60_000_000_000L;

  private final int udpPort;
  private final MemberSockets members;
  private final MemberState own;
  private final Map<Integer, MemberState> byConnection = new HashMap<>();
  private final List<SharedSocket> sockets = new ArrayList<>();
  private final ByteBuffer outbox = ByteBuffer.allocate(MemberSockets.MESSAGE_BYTES);
  private final SecureRandom random = new SecureRandom();
  private @Nullable InboundPacket forwarded;
  private Receiver receiver = (_, _, _) -> {};
  private Timers.@Nullable Timer nextProbe;
  private Timers.@Nullable Timer nextRetry;
  private long retryNanos = FIRST_RETRY_NANOS;
  private boolean alone;

  /** Joins, and waits a moment to hear from the members that there are. */
  public PortGroup(int udpPort, int loops, EpollSet watcher) throws BindException {
    this.udpPort = udpPort;
    members = new MemberSockets(udpPort, watcher, new Messages());
    own = new MemberState(members.slot(), loops);
    try {
      members.connectToAll();
      long deadline = System.nanoTime() + JOINING.toNanos();
      while (byConnection.size() < members.others() && System.nanoTime() - deadline < 0) {
        watcher.await(Duration.ofNanos(deadline - System.nanoTime()));
        watcher.dispatch();
      }
    } catch (RuntimeException e) {
      members.close();
      throw e;
    }
    alone = members.others() == 0;
  }

  /** Whether a process of this user shares a port. */
  public static boolean existsOn(int udpPort) {
    return MemberSockets.anyOn(udpPort);
  }

  public void start(Timers timers, Receiver receiver) {
    this.receiver = receiver;
    nextProbe = timers.create(this::probe);
    nextRetry = timers.create(this::retry);
    retryLater();
  }

  private void retryLater() {
    if (nextRetry != null && !nextRetry.isRunning() && needsProbes()) {
      nextRetry.startIn(retryNanos);
    }
  }

  /** A firewall may drop every probe, so they grow rare. */
  private void retry() {
    boolean unanswered = sockets.stream().anyMatch(SharedSocket::isProbing);
    retryNanos = unanswered ? Math.min(2 * retryNanos, RAREST_RETRY_NANOS) : FIRST_RETRY_NANOS;
    members.retry();
    if (unanswered || alone != (members.others() == 0)) {
      alone = members.others() == 0;
      probe();
    }
  }

  @Override
  public int slot() {
    return own.slot;
  }

  public boolean isAlone() {
    return alone;
  }

  /** A socket that has its address to itself is the first in the kernel's list. */
  private boolean needsProbes() {
    return !alone || sockets.stream().anyMatch(socket -> socket.loop > 0);
  }

  /**
   * Adds an event loop's socket that has just been bound. That of the first loop replaces all that
   * had its GID index.
   */
  public void add(LocalAddress entry, int gidIndex, int loop, UdpSocket socket) {
    SharedSocket replaced = socketAt(gidIndex, 0);
    if (loop == 0 && replaced != null) {
      sockets.removeIf(old -> old.gidIndex == gidIndex);
      own.indexes.remove(replaced.address);
      own.loopIndexes.remove(replaced.address);
    }
    SharedSocket added = new SharedSocket(BoundAddress.of(entry), gidIndex, loop, socket, udpPort);
    sockets.add(added);
    if (loop == 0) {
      own.indexes.put(added.address, alone ? 0 : MemberState.UNKNOWN_INDEX);
      announce();
    }
    if (needsProbes()) {
      added.probe(places(), random.nextLong());
      retryLater();
    }
  }

  /** A bound on the sockets of one address. */
  private int places() {
    return members.others()
        + 1
        + own.loops
        + byConnection.values().stream().mapToInt(other -> other.loops - 1).sum();
  }

  private @Nullable SharedSocket socketAt(int gidIndex, int loop) {
    for (int index = 0; index < sockets.size(); index++) {
      if (sockets.get(index).gidIndex == gidIndex && sockets.get(index).loop == loop) {
        return sockets.get(index);
      }
    }
    return null;
  }

  /** The sockets' places may have changed. */
  public void probeSoon() {
    if (nextProbe != null && !nextProbe.isRunning() && needsProbes()) {
      nextProbe.startIn(PROBE_PAUSE_NANOS);
    }
  }

  private void probe() {
    for (SharedSocket socket : sockets) {
      if (!needsProbes()) {
        socket.stopProbing();
        own.indexes.put(socket.address, 0);
      } else {
        socket.probe(places(), random.nextLong());
      }
    }
    retryLater();
    steer();
  }

  /** Returns whether a datagram on a loop's socket is any member's probe, and so no packet. */
  public boolean takeProbe(int loop, InboundPacket arrival, int offset, int length) {
    ByteBuffer bytes = arrival.buffer().bytes();
    if (length != SharedSocket.PROBE_BYTES || bytes.getInt(offset) != SteeringProgram.PROBE) {
      return false;
    }
    SharedSocket socket = socketAt(arrival.gidIndex(), loop);
    if (socket != null
        && socket.isAnsweredBy(bytes.getLong(offset + 8))
        && own.place(socket.address, loop, bytes.getInt(offset + 4))) {
      announce();
    }
    return true;
  }

  private void announce() {
    steer();
    members.sendStateToAll();
  }

  private void steer() {
    for (SharedSocket socket : sockets.stream().filter(one -> one.loop == 0).toList()) {
      List<MemberState> here = membersOn(socket.address);
      SequencedMap<Integer, Integer> indexes = new LinkedHashMap<>();
      for (Function<MemberState, Set<Integer>> keys :
          List.<Function<MemberState, Set<Integer>>>of(
              member -> Set.of(member.slot), member -> member.services, member -> member.former)) {
        for (MemberState member : here) {
          // The kernel takes an unknown index, which is past the end, to mean any socket.
          keys.apply(member)
              .forEach(key -> indexes.putIfAbsent(key, member.indexes.get(socket.address)));
        }
      }
      socket.attach(SteeringProgram.compile(indexes, here, socket.address));
    }
  }

  /**
   * In the order of their slots, so that all members give a service that two have claimed to one.
   */
  private List<MemberState> membersOn(BoundAddress address) {
    return Stream.concat(Stream.of(own), byConnection.values().stream())
        .filter(member -> member.indexes.containsKey(address))
        .sorted(Comparator.comparingInt(member -> member.slot))
        .toList();
  }

  /**
   * A member holds a lock for each of its addresses while it reads the others' news and sends its
   * own. So of two that claim one service at once, one finds the lock taken, or else the other's
   * news.
   */
  @Override
  public boolean claim(int serviceId) {
    if (own.services.contains(serviceId)) {
      return true;
    }
    List<String> locks =
        own.indexes.keySet().stream()
            .map(
                address ->
                    "%x/%x/%x/%x"
                        .formatted(
                            serviceId, address.gid().high(), address.gid().low(), address.scope()))
            .sorted()
            .toList();
    return members.whileHolding(locks, () -> claimIfFree(serviceId));
  }

  private boolean claimIfFree(int serviceId) {
    members.acceptAll();
    members.readAll();
    boolean taken =
        byConnection.values().stream()
            .anyMatch(
                other ->
                    other.services.contains(serviceId)
                        && !Collections.disjoint(other.indexes.keySet(), own.indexes.keySet()));
    if (!taken && own.services.add(serviceId)) {
      own.former.remove(serviceId);
      announce();
    }
    return !taken;
  }

  @Override
  public void release(int serviceId) {
    own.release(serviceId);
    announce();
  }

  /** The slot of the member that a packet is for, or {@link #NO_OTHER}. */
  public int otherOwnerOf(InboundPacket arrival, int at, int length) {
    int key = SteeringProgram.keyOf(arrival.buffer().bytes(), at, length);
    int slot = key >>> SLOT_BITS == 0 ? key : listenerOf(key, arrival.gidIndex());
    return members.reaches(slot) ? slot : NO_OTHER;
  }

  private int listenerOf(int service, int gidIndex) {
    if (!own.services.contains(service)) {
      members.readAll(); // A request must not be refused for a listener whose news is on its way.
    }
    List<MemberState> here = membersOn(requireNonNull(socketAt(gidIndex, 0)).address);
    return Stream.concat(
            here.stream().filter(member -> member.services.contains(service)),
            here.stream().filter(member -> member.former.contains(service)))
        .mapToInt(member -> member.slot)
        .findFirst()
        .orElse(NO_OTHER);
  }

  /**
   * Hands a run of packets to a member. False if it has no room.
   *
   * @param first whether the run starts its datagram, which is all that the kernel looks at
   */
  public boolean forward(
      int slot, InboundPacket from, int offset, int length, int packetLength, boolean first) {
    ByteBuffer message = outbox.clear().put(first ? MISSTEERED : PACKETS);
    requireNonNull(socketAt(from.gidIndex(), 0)).address.write(message);
    message.putLong(from.sourceHigh()).putLong(from.sourceLow()).putInt(from.sourcePort());
    message.putInt(from.trafficClass()).putInt(from.hopLimit()).putInt(packetLength);
    return members.send(
        slot,
        message
            .put(FORWARDING_HEADER, from.buffer().bytes(), offset, length)
            .position(FORWARDING_HEADER + length));
  }

  private void onForwarded(ByteBuffer message) {
    BoundAddress address = BoundAddress.read(message);
    for (SharedSocket socket : sockets) {
      if (socket.address.equals(address)) {
        forwarded =
            forwarded != null
                ? forwarded
                : new InboundPacket(PacketBuffer.allocate(MemberSockets.MESSAGE_BYTES));
        int length = message.limit() - FORWARDING_HEADER;
        forwarded.origin(socket.gidIndex, message.getLong(), message.getLong(), message.getInt());
        forwarded.ipFields(message.getInt(), message.getInt());
        forwarded.buffer().bytes().put(0, message, FORWARDING_HEADER, length);
        receiver.acceptForwarded(forwarded, length, message.getInt());
        return;
      }
    }
  }

  private final class Messages implements MemberSockets.Listener {
    @Override
    public void onMessage(int connection, ByteBuffer message) {
      byte kind = message.get();
      if (kind == STATE) {
        MemberState now = MemberState.read(message);
        MemberState before = byConnection.put(connection, now);
        members.connectTo(now.slot);
        alone = members.others() == 0;
        if (before != null && !now.indexes.keySet().containsAll(before.indexes.keySet())) {
          probeSoon();
        }
        steer();
      } else {
        onForwarded(message);
        if (kind == MISSTEERED) {
          probeSoon();
        }
      }
    }

    /**
     * A dead member's UDP sockets may close a moment after these, so the places are probed twice.
     */
    @Override
    public void onClosed(int connection) {
      byConnection.remove(connection);
      alone = members.others() == 0;
      probe();
      probeSoon();
    }

    @Override
    public void onFailure() {
      if (nextRetry != null) {
        nextRetry.startIn(FIRST_RETRY_NANOS);
      }
    }

    @Override
    public ByteBuffer state() {
      own.write(outbox.clear().put(STATE));
      return outbox;
    }
  }

  public void close() {
    members.close();
  }
}
