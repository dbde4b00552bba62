package io.verbena.udp;

import io.verbena.engine.Engine;
import io.verbena.link.Route;
import io.verbena.linux.Errno;
import io.verbena.socket.IpFamily;
import io.verbena.socket.UdpSocket;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * What this host holds for one peer, on all its sockets. Like TCP's small queues, it is kept to
 * what the link takes in about 2 ms, so that the interface's queue neither overflows nor crowds out
 * TCP.
 */
final class PeerQueue {
  private static final long TARGET_NANOS = 2_000_000;
  private static final int LEAST_BYTES = 32 << 10;
  private static final int MOST_BYTES = 1 << 20;

  /** The kernel charges a datagram about this much beyond its bytes. */
  private static final int OVERHEAD_BYTES = 1024;

  private static final long FAST_POLL_NANOS = 50_000;
  private static final long SLOWEST_POLL_NANOS = 20_000_000;

  /** A queue that has not moved for so long holds nobody back, so that timeouts can end them. */
  private static final long STUCK_NANOS = 1_000_000_000;

  private static final long DIAGNOSIS_NANOS = 50_000_000;
  private static final long REPORT_LIFE_NANOS = 4_000_000_000L;

  final List<SourceSocket> sockets = new ArrayList<>();
  private final List<SourceSocket> queueing = new ArrayList<>();
  private final ArrayDeque<Runnable> waiters = new ArrayDeque<>();
  private final Set<Runnable> waiting = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Engine engine;
  private final Timers timers;
  private final Timers.Timer poll;
  private final TrainSender sender;
  private final Gid address;

  private int most = LEAST_BYTES;
  private int limit = 64 << 10;

  /** The bytes that the host held at the last look, and those sent since. */
  private int queued;

  /** The bytes in the engine's batch. */
  private int unsent;

  private long drained;
  private long measuredNanos;
  private long movedNanos;
  private long diagnosedNanos = -DIAGNOSIS_NANOS;
  private boolean unresolved;
  private int icmpError;
  private long icmpNanos;

  PeerQueue(Engine engine, TrainSender sender, Gid address) {
    this.engine = engine;
    this.sender = sender;
    this.address = address;
    timers = engine.timers();
    poll = timers.create(this::wakeIfRoom);
    measuredNanos = timers.now();
  }

  /**
   * Adds a socket, whose buffer must not fill, since the packet that found it full would be lost.
   */
  SourceSocket add(UdpSocket socket, int port, boolean trains) {
    if (sockets.isEmpty()) {
      int usable = socket.sendBufferBytes() / 4 * (trains ? 3 : 1);
      most = Math.clamp(usable, LEAST_BYTES, MOST_BYTES);
      limit = Math.min(limit, most);
    }
    sockets.add(new SourceSocket(this, socket, port));
    return sockets.getLast();
  }

  void remove(SourceSocket socket) {
    sockets.remove(socket);
    queueing.remove(socket);
  }

  int roomBytes() {
    return waiters.isEmpty() ? measureRoom() : 0;
  }

  private int measureRoom() {
    if (queued > 0 && free() == 0) {
      measure();
    }
    boolean stuck = queued > 0 && (unresolved || timers.now() - movedNanos > STUCK_NANOS);
    return stuck ? Math.max(free(), LEAST_BYTES) : free();
  }

  /** Less than a quarter of the limit counts as none, since it would make only short trains. */
  private int free() {
    int free = limit - queued - unsent;
    return free >= limit / 4 ? free : 0;
  }

  private void measure() {
    int before = queued;
    queued = 0;
    for (int index = queueing.size() - 1; index >= 0; index--) {
      SourceSocket socket = queueing.get(index);
      int bytes = socket.socket().queuedBytes();
      queued += bytes;
      if (bytes == 0) {
        socket.queueing = false;
        queueing.remove(index);
      }
    }
    long now = timers.now();
    if (queued < before) {
      drained += before - queued;
      movedNanos = now;
    } else if (now - movedNanos > TARGET_NANOS / 2) {
      diagnose();
    }
    if (unresolved) {
      diagnose();
    }
    if (queued == 0 || now - measuredNanos >= TARGET_NANOS / 2) {
      long target = drained * TARGET_NANOS / Math.max(1, now - measuredNanos);
      // A link that ran dry while senders waited has shown only that the limit was too low.
      long next = queued > 0 ? (limit + target) / 2 : waiters.isEmpty() ? target : 2L * limit;
      limit = Math.clamp(Math.clamp(next, limit / 2, 2L * limit), LEAST_BYTES, most);
      drained = 0;
      measuredNanos = now;
    }
  }

  void onWritten(int bytes) {
    unsent += bytes + OVERHEAD_BYTES;
  }

  void onSent(SourceSocket socket, int bytes) {
    if (queued == 0) {
      movedNanos = timers.now();
    }
    queued = (int) Math.min(Integer.MAX_VALUE / 2, (long) queued + bytes + OVERHEAD_BYTES);
    socket.used = true;
    if (!socket.queueing) {
      socket.queueing = true;
      queueing.add(socket);
    }
  }

  /** The engine's batch has gone, whatever became of it. */
  void onFlushed() {
    unsent = 0;
    if (!waiters.isEmpty()) {
      wakeIfRoom();
    }
  }

  boolean hasUnsent() {
    return unsent > 0;
  }

  void await(Runnable wake) {
    if (waiting.add(wake)) {
      waiters.addLast(wake);
    }
    if (unsent == 0 && !poll.isRunning()) {
      pollLater();
    }
  }

  private void wakeIfRoom() {
    if (measureRoom() == 0) {
      pollLater();
      return;
    }
    poll.stop();
    while (!waiters.isEmpty()) {
      waiting.remove(waiters.getFirst());
      waiters.removeFirst().run();
    }
  }

  private void pollLater() {
    long soonest = limit >= most / 2 ? FAST_POLL_NANOS : TARGET_NANOS / 4;
    poll.startIn(Math.clamp((timers.now() - movedNanos) / 4, soonest, SLOWEST_POLL_NANOS));
  }

  /** Collects the ICMP errors, and has the conductor ask whether the peer answers ARP. */
  private void diagnose() {
    if (timers.now() - diagnosedNanos < DIAGNOSIS_NANOS) {
      return;
    }
    diagnosedNanos = timers.now();
    for (SourceSocket socket : sockets) {
      int errno = socket.socket().takeError(IpFamily.of(address));
      if (errno != 0) {
        icmpError = errno;
        icmpNanos = timers.now();
      }
    }
    engine
        .conductor()
        .offload(() -> sender.isUnresolved(address), answer -> unresolved = answer.get());
  }

  /** Tells a route why its peer may be silent, if the network has said. */
  void explainSilence(Route route) {
    diagnose();
    if (unresolved) {
      route.reported(
          "Its host does not answer %s, so it is off or has another address."
              .formatted(address.isIpv4() ? "ARP" : "neighbour discovery"),
          Long.MIN_VALUE);
    } else if (timers.now() - icmpNanos < REPORT_LIFE_NANOS && icmpError == Errno.ECONNREFUSED) {
      route.reported(
          "Its host says that the UDP port is closed, so no device is running there.", icmpNanos);
    } else if (timers.now() - icmpNanos < REPORT_LIFE_NANOS && icmpError != 0) {
      route.reported("The network reports: " + UdpSocket.explain(icmpError) + ".", Long.MIN_VALUE);
    }
  }
}
