package io.verbena.interop;

import java.util.Random;

/** Bytes for tests to move. */
final class Payloads {
  private Payloads() {}

  /** The same for the same length, and with no zero, which untouched memory would match. */
  static byte[] of(int length) {
    Random random = new Random(length);
    byte[] bytes = new byte[length];
    for (int at = 0; at < length; at++) {
      bytes[at] = (byte) random.nextInt(1, 256);
    }
    return bytes;
  }
}
