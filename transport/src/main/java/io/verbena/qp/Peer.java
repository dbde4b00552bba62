package io.verbena.qp;

import io.verbena.link.Outbound;
import io.verbena.link.Route;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.Service;

/** The far end of a connected queue pair: all that its packets have in common. */
public record Peer(Route route, Service service, int queuePairNumber, int pkey, int mtu) {
  /** Adds a packet for the peer. MigReq is set, since there is never an alternate path. */
  public Packet add(Outbound out, Operation operation, int payload, int flags, long psn) {
    return out.add(
        route,
        Opcode.of(service, operation),
        payload,
        flags | Bth.MIG_REQ,
        pkey,
        queuePairNumber,
        (int) psn & Psn.MASK);
  }

  @Override
  public String toString() {
    return "QP 0x%06x at %s".formatted(queuePairNumber, route);
  }
}
