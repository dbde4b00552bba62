package io.verbena.packet.crc;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The variant CRC that ends a native InfiniBand packet: a CRC-16 of everything before it, stored
 * low byte first. Each method takes the bytes from the LRH to the end of the VCRC.
 *
 * <p>No instruction computes the VCRC. But the 16th power of its polynomial is as sparse as the
 * polynomial, with its terms at least a word apart. So a packet is first reduced to 4 words by
 * shifts and XOR alone, and only those go through the tables.
 */
public final class Vcrc {
  public static final int LENGTH = 2;

  /** x^16 + x^12 + x^3 + x + 1, in the reflected bit order of the wire. */
  private static final int POLYNOMIAL = 0xD008;

  private static final int KEPT = 4;
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Entry 256k + b is the register after byte b and k zero bytes. */
  private static final char[] TABLES = new char[Long.BYTES * 256];

  static {
    for (int b = 0; b < 256; b++) {
      int register = b;
      for (int zeros = 0; zeros < Long.BYTES; zeros++) {
        for (int bit = 0; bit < Byte.SIZE; bit++) {
          register = register >>> 1 ^ (POLYNOMIAL & -(register & 1));
        }
        TABLES[256 * zeros + b] = (char) register;
      }
    }
  }

  private Vcrc() {}

  public static void seal(ByteBuffer buffer, int offset, int length) {
    buffer.putShort(offset + length - LENGTH, wireValue(buffer, offset, length - LENGTH));
  }

  public static boolean holds(ByteBuffer buffer, int offset, int length) {
    return buffer.getShort(offset + length - LENGTH) == wireValue(buffer, offset, length - LENGTH);
  }

  /** The VCRC of the bytes that come before it, as a big-endian buffer holds it. */
  public static short wireValue(ByteBuffer buffer, int offset, int length) {
    int words = length / Long.BYTES;
    int word = 0;
    // What earlier words add to this one, and to the next three.
    long first = 0xFFFF;
    long second = 0;
    long third = 0;
    long fourth = 0;
    for (; word < words - KEPT; word++) {
      // The terms x^12, x^3, x and 1 put copies of it 64, 208, 240 and 256 bits further on.
      long bits = (long) WORD.get(buffer, offset + Long.BYTES * word) ^ first;
      first = second ^ bits;
      second = third;
      third = fourth ^ (bits << 16 ^ bits << 48);
      fourth = bits ^ (bits >>> 16 ^ bits >>> 48);
    }
    int register = words == 0 ? (int) first : 0;
    for (; word < words; word++) {
      register = step((long) WORD.get(buffer, offset + Long.BYTES * word) ^ first ^ register);
      first = second;
      second = third;
      third = fourth;
    }
    for (int at = words * Long.BYTES; at < length; at++) {
      register = register >>> 8 ^ TABLES[(register ^ buffer.get(offset + at)) & 0xFF];
    }
    return Short.reverseBytes((short) ~register);
  }

  private static int step(long word) {
    int register = 0;
    for (int index = 0; index < Long.BYTES; index++) {
      register ^= TABLES[256 * (7 - index) + ((int) (word >>> (8 * index)) & 0xFF)];
    }
    return register;
  }
}
