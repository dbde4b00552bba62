package io.verbena.mad;

import io.verbena.verbs.Counter;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** What an InfiniBand port counts. Data is in words of four bytes. */
public enum PortCounter {
  LINK_DOWNED,
  /** A wrong CRC, length or virtual lane. */
  RCV_ERRORS,
  /** No route for the DLID, a route back out of the same port, or too many hops. */
  RCV_SWITCH_RELAY_ERRORS,
  /** The link was not active, or the packet was above its MTU or waited too long. */
  XMIT_DISCARDS,
  XMIT_CONSTRAINT_ERRORS,
  RCV_CONSTRAINT_ERRORS,
  /** The far end sent more than its credits allowed. */
  EXCESSIVE_BUFFER_OVERRUNS,
  VL15_DROPPED,
  XMIT_DATA,
  RCV_DATA,
  XMIT_PKTS,
  RCV_PKTS;

  /** This counter for a RoCE port, which has only its device's counters. */
  public long sum(ToLongFunction<Counter> device) {
    return switch (this) {
      case RCV_ERRORS ->
          Stream.of(Counter.DROPPED_BAD_ICRC, Counter.DROPPED_TRUNCATED, Counter.DROPPED_BAD_LENGTH)
              .mapToLong(device)
              .sum();
      case XMIT_DISCARDS -> device.applyAsLong(Counter.SEND_ERRORS);
      case RCV_CONSTRAINT_ERRORS -> device.applyAsLong(Counter.DROPPED_BAD_PKEY);
      case XMIT_DATA -> device.applyAsLong(Counter.BYTES_SENT) / 4;
      case RCV_DATA -> device.applyAsLong(Counter.BYTES_RECEIVED) / 4;
      case XMIT_PKTS -> device.applyAsLong(Counter.PACKETS_SENT);
      case RCV_PKTS -> device.applyAsLong(Counter.PACKETS_RECEIVED);
      default -> 0;
    };
  }
}
