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
 * <p>No instruction computes the VCRC. But the 16th power of its polynomial is as sparse as the
 * polynomial, with its terms at least a word apart. So a packet is first reduced to 4 words by
 * shifts and XOR alone, and only those go through the tables.
 *
 * <p>Not thread-safe, and buffers must be writable.
 */
public final class LinkCrcs {
  public static final int MAX_LENGTH = Lrh.LENGTH + Grh.LENGTH + Packet.MAX_LENGTH + Vcrc.LENGTH;

  private static final int KEPT = 4;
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
    int register = 0;
    for (; word < words; word++) {
      register = step((long) WORD.get(buffer, offset + Long.BYTES * word) ^ first ^ register);
      first = second;
      second = third;
      third = fourth;
    }
    for (int at = words * Long.BYTES; at < length; at++) {
      register = Vcrc.step(register, buffer.get(offset + at));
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
