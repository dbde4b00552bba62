package io.verbena.engine;

import io.verbena.link.InboundPacket;

/** The receiver of the packets for one queue pair number. */
public interface PacketTarget {
  /** Takes a packet that is well-formed and has a right ICRC, and nothing more is known of it. */
  void receive(InboundPacket inbound);

  /** As {@link io.verbena.link.RoceFraming.Sink#receiveRun}. */
  default int receiveRun(InboundPacket inbound, int count, int stride) {
    return 0;
  }

  /** Takes a congestion notification. Returns whether it is heeded. */
  default boolean notified(InboundPacket inbound) {
    return false;
  }

  /** Ends a run of packets for this target. Their buffer is reused afterwards. */
  default void endOfRun() {}
}
