package io.verbena.qp;

import io.verbena.engine.PacketTarget;

/** The protocol of a queue pair, from RTR until ERROR or RESET. */
public interface Transport extends PacketTarget {
  /** The queue pair has reached RTS for the first time. */
  void startSending();

  /** Attributes have changed in SQD, while nothing was outstanding. */
  default void reconfigure() {}

  /** A request was posted, or something that held the send queue back has changed. */
  void sendPosted();

  default void receivePosted() {}

  /** Whether a send request has started and not yet completed. */
  boolean isSending();

  /** The smoothed time from a request to its acknowledgement; 0 if none was measured. */
  default long roundTripNanos() {
    return 0;
  }

  default long retransmittedPackets() {
    return 0;
  }

  /** What paces the sender, in a few words. */
  default String congestionControl() {
    return "none";
  }

  /** The queue pair has left for ERROR or RESET. Its queues must not be touched again. */
  void stop();
}
