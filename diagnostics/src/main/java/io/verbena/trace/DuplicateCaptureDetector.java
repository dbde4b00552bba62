package io.verbena.trace;

import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.capture.EncapsulatedPacket;
import io.verbena.packet.header.Bth;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Set;

/** Tells a second sight of one sending of a packet from a second sending. */
final class DuplicateCaptureDetector {
  private static final int LIMIT = 1 << 14;

  /** The addresses and LIDs of the devices that a recording has seen sending. */
  private final Set<String> senders = new HashSet<>();

  /** The fewest hops at which each recent packet of a fabric was seen, by its first bytes. */
  private final LinkedHashMap<ByteBuffer, Integer> hops = new LinkedHashMap<>();

  /** A recording of both ends has a packet as sent, and again as received. */
  boolean isRepeat(PacketAddresses ends, boolean sent) {
    if (sent && senders.size() < LIMIT) {
      senders.add(ends.source());
    }
    return !sent && senders.contains(ends.source());
  }

  /** A packet that passes through a process of a fabric is on two cables. */
  boolean isRepeat(EncapsulatedPacket crossing, DecodedFrame.Announced decoded) {
    ByteBuffer bytes = crossing.frame().bytes();
    // Switches may change the first byte, which has the virtual lane.
    byte[] headers = new byte[Math.min(bytes.limit(), decoded.bthOffset() + Bth.LENGTH) - 1];
    bytes.get(1, headers);
    int fewest = hops.merge(ByteBuffer.wrap(headers), crossing.hops(), Math::min);
    if (hops.size() > LIMIT) {
      hops.pollFirstEntry();
    }
    return crossing.hops() > fewest;
  }
}
