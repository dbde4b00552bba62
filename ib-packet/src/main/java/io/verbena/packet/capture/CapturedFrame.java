package io.verbena.packet.capture;

import java.nio.ByteBuffer;
import java.time.Instant;

/**
 * One captured frame.
 *
 * @param number its place in the capture, from 1, as Wireshark counts
 * @param bytes what was captured, from index 0 to the limit; big-endian, and the frame's own
 * @param wireLength its length on the link, which is more if the capture kept only its start
 */
public record CapturedFrame(
    long number, Instant time, Link link, ByteBuffer bytes, long wireLength) {
  /** The kind of link, which says what a frame starts with. */
  public enum Link {
    ETHERNET,
    INFINIBAND,
    /** An ERF record of any other type, such as link flow control or the card's own notes. */
    OTHER
  }

  /** Whether the capture left off the frame's end. */
  public boolean isCut() {
    return bytes.limit() < wireLength;
  }
}
