package io.verbena.udp;

import io.verbena.engine.EngineCounters;
import io.verbena.link.OutboundBatch;
import io.verbena.verbs.Counter;

/** One event loop's way to send on a socket that all of a device's loops share. */
interface TrainSender {
  /**
   * Sends the trains from {@code first} to before {@code end}, without blocking. Returns how many
   * it is done with: those that the system refused for good count, those it has no room for do not.
   */
  int send(OutboundBatch out, int first, int end, EngineCounters counters);

  static void countSent(OutboundBatch out, int train, EngineCounters counters) {
    counters.add(Counter.PACKETS_SENT, out.packets(train));
    counters.add(Counter.BYTES_SENT, out.length(train));
  }
}
