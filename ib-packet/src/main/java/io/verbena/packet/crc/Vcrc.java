package io.verbena.packet.crc;

import java.nio.ByteBuffer;

/**
 * The variant CRC that ends a native InfiniBand packet: a CRC-16 of everything before it, stored
 * low byte first. Each method takes the bytes from the LRH to the end of the VCRC.
 */
public final class Vcrc {
  public static final int LENGTH = 2;

  /** x^16 + x^12 + x^3 + x + 1, in the reflected bit order of the wire. */
  private static final int POLYNOMIAL = 0xD008;

  private static final int[] TABLE = new int[256];

  static {
    for (int b = 0; b < 256; b++) {
      int register = b;
      for (int bit = 0; bit < 8; bit++) {
        register = register >>> 1 ^ (POLYNOMIAL & -(register & 1));
      }
      TABLE[b] = register;
    }
  }

  private Vcrc() {}

  public static void seal(ByteBuffer buffer, int offset, int length) {
    buffer.putShort(offset + length - LENGTH, wireValue(buffer, offset, length));
  }

  public static boolean holds(ByteBuffer buffer, int offset, int length) {
    return buffer.getShort(offset + length - LENGTH) == wireValue(buffer, offset, length);
  }

  private static short wireValue(ByteBuffer buffer, int offset, int length) {
    int register = 0xFFFF;
    for (int at = offset; at < offset + length - LENGTH; at++) {
      register = step(register, buffer.get(at));
    }
    return Short.reverseBytes((short) ~register);
  }

  /** The register after one more byte. */
  static int step(int register, int next) {
    return register >>> 8 ^ TABLE[(register ^ next) & 0xFF];
  }
}
