package io.verbena.qp;

import io.verbena.link.LocalAddress;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.queue.SendWqe;
import io.verbena.verbs.Attribute;
import io.verbena.verbs.SendRequest;
import org.jspecify.annotations.Nullable;

/** The far end of a connected queue pair: all that its packets have in common. */
public final class QpPeer {
  private final TransportService service;
  private final int queuePairNumber;
  private final int mtu;
  private final int carriedMtu;
  private final TrafficCounter sent;

  // These two can change in SQD.
  private Route route;
  private int pkey;

  QpPeer(
      TransportService service,
      int queuePairNumber,
      int mtu,
      Route route,
      int pkey,
      TrafficCounter sent) {
    this.sent = sent;
    this.service = service;
    this.queuePairNumber = queuePairNumber;
    this.mtu = mtu;
    carriedMtu = route.leavesHost() ? route.carriedMtu().bytes() : mtu;
    this.route = route;
    this.pkey = pkey;
  }

  void moveTo(Route route, int pkey) {
    this.route = route;
    this.pkey = pkey;
  }

  /** Adds a packet for the peer. MigReq is set, since there is never an alternate path. */
  public Packet add(OutboundBatch out, Operation operation, int payload, int flags, long psn) {
    Opcode opcode = Opcode.of(service, operation);
    sent.add(1, payload);
    return out.add(
        route, opcode, payload, flags | Bth.MIG_REQ, pkey, queuePairNumber, (int) psn & Psn.MASK);
  }

  /** Adds a packet of a request. */
  public Packet add(
      OutboundBatch out, SendWqe wqe, Operation operation, int payload, int flags, long psn) {
    Packet packet = add(out, operation, payload, flags, psn);
    if (service == TransportService.XRC) {
      packet.xrceth().set(wqe.remoteNumber);
    }
    return packet;
  }

  /** As {@link OutboundBatch#repeat}, after a MIDDLE packet for the peer. */
  public int repeat(OutboundBatch out, int most) {
    int count = out.repeat(most);
    sent.add(count, mtu);
    return count;
  }

  /** Adds a CNP, as RoCEv2 lays it out. */
  public void addNotification(OutboundBatch out) {
    Opcode cnp = Opcode.of(TransportService.CNP, Operation.CONGESTION_NOTIFICATION);
    Packet packet = out.add(route.forNotifications(), cnp, 0, 0, pkey, queuePairNumber, 0);
    packet.startCnp(packet.buffer(), packet.offset(), pkey, queuePairNumber);
  }

  public Route route() {
    return route;
  }

  /**
   * Why the route cannot carry a message, in a clause, or null if it can. Trying would only time
   * out.
   */
  public @Nullable String objectionTo(SendRequest.Kind kind, long length) {
    return mtu <= carriedMtu || length <= carriedMtu
        ? null
        : "a %s of %d bytes does not fit the route to %s. %s is %d, the route carries %d, and the peer has not agreed to less. Use %4$s %6$d at both ends, or raise the MTU of the interface and the route to %d"
            .formatted(
                kind,
                length,
                this,
                Attribute.PATH_MTU,
                mtu,
                carriedMtu,
                mtu + LocalAddress.HEADROOM);
  }

  public int mtu() {
    return mtu;
  }

  @Override
  public String toString() {
    return "QP 0x%06x at %s".formatted(queuePairNumber, route);
  }
}
