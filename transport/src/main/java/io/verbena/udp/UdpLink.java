package io.verbena.udp;

import io.verbena.engine.Counters;
import io.verbena.engine.Engine;
import io.verbena.link.Outbound;
import java.util.List;

/** Moves trains between an engine and a device's sockets. Used inside the engine. */
final class UdpLink {
  /** A poll costs a system call for each socket, so quiet ones are looked at less often. */
  private static final int QUIET_SOCKET_PERIOD = 16;

  /** Bounds one call, so that a sender also gets round to its ACKs. */
  private static final int BATCHES_PER_TRANSMIT = 2;

  private final RoceSocket[] sockets;
  private final Outbound out = new Outbound();
  private int busySocket;
  private int polls;

  UdpLink(List<RoceSocket> sockets, boolean trains) {
    this.sockets = sockets.toArray(RoceSocket[]::new);
    if (!trains || !sockets.stream().allMatch(RoceSocket::canSendTrains)) {
      out.disableTrains();
    }
  }

  /** Returns whether anything had arrived. */
  boolean receive(Engine engine, boolean everySocket) {
    if (!everySocket && ++polls % QUIET_SOCKET_PERIOD != 0) {
      return sockets[busySocket].receive(engine);
    }
    boolean any = false;
    for (int index = 0; index < sockets.length; index++) {
      if (sockets[index].receive(engine)) {
        busySocket = index;
        any = true;
      }
    }
    return any;
  }

  /** Returns whether anything was sent. */
  boolean transmit(Engine engine) {
    boolean any = false;
    for (int batch = 0; batch < BATCHES_PER_TRANSMIT; batch++) {
      if (out.isEmpty()) {
        engine.transmit(out);
      }
      if (out.isEmpty() || !flush(engine.counters())) {
        break;
      }
      any = true;
    }
    return any;
  }

  private boolean flush(Counters counters) {
    while (!out.isEmpty()) {
      int first = out.firstTrain();
      int gidIndex = out.route(first).gidIndex();
      int end = first + 1;
      while (end < out.endTrain() && out.route(end).gidIndex() == gidIndex) {
        end++;
      }
      int done = sockets[gidIndex].send(out, first, end, counters);
      out.taken(done);
      if (done < end - first) {
        return false;
      }
    }
    return true;
  }

  /** Whether trains are waiting for room in a socket's send buffer. */
  boolean isBackedUp() {
    return !out.isEmpty();
  }

  void arm() {
    for (RoceSocket socket : sockets) {
      socket.arm();
    }
  }

  /** Whether some socket's next packet can only be had by running Netty's loop. */
  boolean needsLoop() {
    for (RoceSocket socket : sockets) {
      if (socket.needsLoop()) {
        return true;
      }
    }
    return false;
  }

  /** Whether that is so of the socket that last had traffic. */
  boolean busySocketNeedsLoop() {
    return sockets[busySocket].needsLoop();
  }

  List<RoceSocket> sockets() {
    return List.of(sockets);
  }
}
