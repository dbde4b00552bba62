package io.verbena.trace.explain;

import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.trace.TracedPacket;
import java.time.Instant;

/**
 * What is remembered of a request packet.
 *
 * @param payload 0 if it is not known
 * @param length the bytes of memory that it names, with {@code address} and {@code rkey}; -1 if it
 *     names none
 */
record TracedRequest(
    QpFlow flow,
    long frame,
    Instant time,
    Operation operation,
    int psn,
    int payload,
    long address,
    int rkey,
    long length) {
  static TracedRequest of(QpFlow flow, TracedPacket traced, Packet packet) {
    long address = 0;
    int rkey = 0;
    long length = -1;
    if (packet.opcode().has(ExtendedHeader.RETH)) {
      address = packet.reth().address();
      rkey = packet.reth().rkey();
      length = packet.reth().dmaLength();
    } else if (packet.opcode().has(ExtendedHeader.ATOMIC_ETH)) {
      address = packet.atomicEth().address();
      rkey = packet.atomicEth().rkey();
      length = packet.operation().atomicWidth();
    }
    return new TracedRequest(
        flow,
        traced.frame().number(),
        traced.time(),
        packet.operation(),
        packet.bth().psn(),
        traced.payloadLength().orElse(0),
        address,
        rkey,
        length);
  }

  /** The PSNs that it takes at a path MTU. */
  int span(int mtu) {
    return operation == Operation.READ_REQUEST ? Psn.packets(length, mtu) : 1;
  }

  @Override
  public String toString() {
    return "the %s with PSN %d (frame %d)".formatted(operation, psn, frame);
  }
}
