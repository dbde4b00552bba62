package io.verbena.qp;

import io.verbena.engine.PacketTarget;

/** The protocol of a queue pair, from RTR until ERROR or RESET. */
public interface Transport extends PacketTarget {
  /** The queue pair has reached RTS. */
  void startSending();

  void sendPosted();

  void receivePosted();

  /** The queue pair has left for ERROR or RESET. Its queues must not be touched again. */
  void stop();
}
