package io.verbena.packet.capture;

/**
 * A frame, and where on its way it was captured.
 *
 * @param point a hash of all that tells one point of capture from another, such as the interface
 */
public record SightedFrame(CapturedFrame frame, long point) {
  /** Adds a value to a hash of 64 bits. */
  public static long mix(long hash, long value) {
    long mixed = (hash + 1) * 0x9E37_79B9_7F4A_7C15L ^ value;
    mixed = (mixed ^ mixed >>> 32) * 0xD6E8_FEB8_6659_FD93L;
    return mixed ^ mixed >>> 32;
  }
}
