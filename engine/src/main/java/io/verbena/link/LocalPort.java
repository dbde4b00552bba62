package io.verbena.link;

import io.verbena.packet.header.Packet;
import io.verbena.timer.Timers;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.AsyncEvent;
import io.verbena.verbs.Mtu;
import io.verbena.verbs.Port;

/** A device's port, as its engine sees it. */
public sealed interface LocalPort extends Port permits RocePort, IbPort {
  /** Takes the port's events, inside the engine. */
  interface Watcher {
    void event(AsyncEvent.Type type, String explanation);
  }

  void watch(Watcher watcher);

  default PortShare share() {
    return PortShare.NONE;
  }

  /** Finds the local end of a path, or refuses it with the reason. */
  Route route(AddressVector path);

  /** The path back to the sender of a datagram. */
  AddressVector pathBackTo(InboundPacket inbound);

  /** Writes the DETH of a datagram from this port. */
  void setDeth(Packet packet, int qkey, int sourceQp);

  /** How many packets may be on their way to a peer before it has to drop some. */
  int packetsPerBuffer(int mtu);

  /** Whether the link's switches stamp {@link HopTelemetry} on the packets that ask for it. */
  default boolean stampsTelemetry() {
    return true;
  }

  /** Refuses a path MTU that no peer could be reached with. */
  default void checkPathMtu(Mtu wanted) {}

  /** The largest path MTU that both the port and a route carry. */
  default Mtu pathMtuOf(Route route) {
    return Mtu.ofBytes(Math.min(mtuOf(route.gidIndex()), route.carriedMtu().bytes()));
  }

  default int mtuOf(int gidIndex) {
    return gids().get(gidIndex).activeMtu().bytes();
  }

  /** How long a requester waits for an acknowledgement. */
  default long ackTimeoutNanos(int exponent) {
    return Timers.nanosOfExponent(exponent);
  }
}
