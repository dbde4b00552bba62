package io.verbena.fabric.cable;

/** One end of a cable, as its port uses it. */
public interface Cable {
  /** Starts link training. The link comes up when the far end trains too. */
  void train();

  /** Takes the link down at both ends, and stops training. */
  void drop();

  /** Whether the far end has room for one more packet on a data lane. */
  boolean hasCredit(int lane);

  /** A packet is leaving the port, and uses up a credit. */
  void depart(LinkPacket packet);

  /** Takes a packet that has departed to the far end, unless it is marked as lost. */
  void carry(LinkPacket packet);

  /** A packet has left the port's receive buffer. */
  void vacated(int lane);

  /** The port has packets, and no credit for them. */
  default void stalled() {}
}
