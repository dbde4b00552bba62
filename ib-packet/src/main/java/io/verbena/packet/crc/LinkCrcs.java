package io.verbena.packet.crc;

import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;

/**
 * The two CRCs of a native InfiniBand packet, at the speed of a link. {@link Icrc} and {@link Vcrc}
 * say the same the plain way. Each method takes the bytes from the LRH to the end of the VCRC.
 *
 * <p>No instruction computes the VCRC. But the 64th power of its polynomial is as sparse as the
 * polynomial, with terms whole words apart, so a long packet is first reduced to 16 words by XOR
 * alone. Only those go through the tables.
 *
 * <p>Not thread-safe, and buffers must be writable.
 */
public final class LinkCrcs {
  public static final int MAX_LENGTH = Lrh.LENGTH + Grh.LENGTH + Packet.MAX_LENGTH + Vcrc.LENGTH;

  private static final int KEPT = 16;
  private static final VarHandle WORD =
      MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Entry 256k + b is the register after byte b and k zero bytes. */
  private static final char[] TABLES = new char[Long.BYTES * 256];

  static {
    for (int b = 0; b < 256; b++) {
      int register = b;
      for (int zeros = 0; zeros < Long.BYTES; zeros++) {
        register = Vcrc.step(register, 0);
        TABLES[256 * zeros + b] = (char) register;
      }
    }
  }

  private final CRC32 crc = new CRC32();

  /** The quotient's words, after 16 that stay zero but for the CRC's initial value. */
  private final long[] quotient = new long[KEPT + MAX_LENGTH / Long.BYTES];

  public LinkCrcs() {}

  public void sealIcrc(ByteBuffer buffer, int offset, int length) {
    int end = offset + length - Vcrc.LENGTH - Packet.ICRC_LENGTH;
    buffer.putInt(end, icrc(buffer, offset, end));
  }

  public boolean icrcHolds(ByteBuffer buffer, int offset, int length) {
    int end = offset + length - Vcrc.LENGTH - Packet.ICRC_LENGTH;
    return buffer.getInt(end) == icrc(buffer, offset, end);
  }

  /** Sets the variant fields to ones for the length of one CRC call. */
  private int icrc(ByteBuffer buffer, int offset, int end) {
    long lrh = buffer.getLong(offset);
    long grh = buffer.getLong(offset + Lrh.LENGTH);
    boolean global = (buffer.get(offset + 1) & 3) == Lrh.NEXT_GRH;
    int variant = offset + Lrh.LENGTH + (global ? Grh.LENGTH : 0) + 4;
    byte congestion = buffer.get(variant);
    buffer.putLong(offset, global ? -1 : lrh | 0xFL << 60);
    buffer.putLong(offset + Lrh.LENGTH, global ? grh | 0x0FFF_FFFF_0000_00FFL : grh);
    buffer.put(variant, (byte) -1);
    crc.reset();
    crc.update(buffer.limit(end).position(offset));
    buffer.clear().putLong(offset, lrh).putLong(offset + Lrh.LENGTH, grh).put(variant, congestion);
    return Integer.reverseBytes((int) crc.getValue());
  }

  public void sealVcrc(ByteBuffer buffer, int offset, int length) {
    buffer.putShort(offset + length - Vcrc.LENGTH, vcrc(buffer, offset, length - Vcrc.LENGTH));
  }

  public boolean vcrcHolds(ByteBuffer buffer, int offset, int length) {
    return buffer.getShort(offset + length - Vcrc.LENGTH)
        == vcrc(buffer, offset, length - Vcrc.LENGTH);
  }

  private short vcrc(ByteBuffer buffer, int offset, int length) {
    int words = length / Long.BYTES;
    int folded = Math.max(0, words - KEPT);
    long[] q = quotient;
    q[0] = 0xFFFF;
    for (int word = 0; word < folded; word++) {
      q[word + KEPT] = (long) WORD.get(buffer, offset + Long.BYTES * word) ^ carriedInto(q, word);
    }
    int register = 0;
    for (int word = folded; word < words; word++) {
      q[word + KEPT] = 0;
      register =
          step(
              (long) WORD.get(buffer, offset + Long.BYTES * word)
                  ^ carriedInto(q, word)
                  ^ register);
    }
    for (int at = words * Long.BYTES; at < length; at++) {
      register = Vcrc.step(register, buffer.get(offset + at));
    }
    return Short.reverseBytes((short) ~register);
  }

  /** The terms x^12, x^3, x and 1 of the polynomial, as distances from its x^16. */
  private static long carriedInto(long[] q, int word) {
    return q[word + 12] ^ q[word + 3] ^ q[word + 1] ^ q[word];
  }

  private static int step(long word) {
    int register = 0;
    for (int index = 0; index < Long.BYTES; index++) {
      register ^= TABLES[256 * (7 - index) + ((int) (word >>> (8 * index)) & 0xFF)];
    }
    return register;
  }
}
