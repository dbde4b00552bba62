package io.verbena.udp;

import io.verbena.engine.EngineCounters;
import io.verbena.link.OutboundBatch;
import io.verbena.socket.UdpSocket;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Gid;
import org.jspecify.annotations.Nullable;

/** One event loop's way to send on a socket that all of a device's loops share. */
interface TrainSender {
  /**
   * Sends the trains from {@code first} to before {@code end}, without blocking. Returns how many
   * it is done with: those that the system refused for good count, those it has no room for do not.
   *
   * @param from one of this sender's own sockets, or null for the device's
   */
  int send(
      OutboundBatch out, int first, int end, @Nullable SourceSocket from, EngineCounters counters);

  /** Opens a socket that only sends. Null if the port is taken, or this sender has no such. */
  default @Nullable UdpSocket openSource(int port) {
    return null;
  }

  /** Whether a neighbour on this sender's interface is not answering. It may block. */
  default boolean isUnresolved(Gid neighbour) {
    return false;
  }

  static void countSent(OutboundBatch out, int train, EngineCounters counters) {
    counters.add(Counter.PACKETS_SENT, out.packets(train));
    counters.add(Counter.BYTES_SENT, out.length(train));
  }
}
