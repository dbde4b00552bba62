package io.verbena.verbs;

import java.nio.ByteBuffer;

/**
 * A run of packets on one path, each from BTH to ICRC, and equal in length but for a shorter last
 * one. The path's ends are given as the halves of {@link Gid}s, so that nothing is allocated.
 */
public interface Train {
  /** Whether the device sent the packets; if not, it received them. */
  boolean sent();

  long sourceHigh();

  long sourceLow();

  int sourcePort();

  long destinationHigh();

  long destinationLow();

  int destinationPort();

  /** Holds the packets. Use only its absolute getters. */
  ByteBuffer buffer();

  int offset();

  /** Of all the packets together. */
  int length();

  int packetLength();
}
