package io.verbena.packet.mad;

import java.util.Arrays;

/** A named run of bits in a MAD or an attribute, counted from the top bit of its first byte. */
public record MadField(String name, int bitOffset, int bits) {
  /** The length of a field that is whole bytes. */
  public int bytes() {
    return bits / 8;
  }

  /** The same field of a structure that starts {@code offset} bytes into another. */
  public MadField at(int offset) {
    return new MadField(name, bitOffset + offset * 8, bits);
  }

  /** Reads a field of up to 32 bits. */
  public int get(byte[] data) {
    return (int) getLong(data);
  }

  /** Reads a field of up to 64 bits. */
  public long getLong(byte[] data) {
    long value = 0;
    int end = bitOffset + bits;
    for (int bit = bitOffset; bit < end; ) {
      int left = 8 - (bit & 7);
      int taken = Math.min(left, end - bit);
      value = value << taken | ((data[bit >> 3] >> (left - taken)) & ((1 << taken) - 1));
      bit += taken;
    }
    return value;
  }

  /** Stores the low bits of {@code value} in a field of up to 64 bits. */
  public void set(byte[] data, long value) {
    for (int end = bitOffset + bits; end > bitOffset; ) {
      int below = -end & 7;
      int taken = Math.min(8 - below, end - bitOffset);
      int mask = ((1 << taken) - 1) << below;
      int at = (end - 1) >> 3;
      data[at] = (byte) ((data[at] & ~mask) | (((int) value << below) & mask));
      value >>>= taken;
      end -= taken;
    }
  }

  /** A copy of a field that is whole bytes. */
  public byte[] getBytes(byte[] data) {
    return Arrays.copyOfRange(data, bitOffset / 8, bitOffset / 8 + bytes());
  }

  /** Stores {@code value} at the start of a field that is whole bytes, and zeros after it. */
  public void set(byte[] data, byte[] value) {
    if (value.length > bytes()) {
      throw new IllegalArgumentException(
          "%s holds %d bytes, not %d".formatted(name, bytes(), value.length));
    }
    System.arraycopy(Arrays.copyOf(value, bytes()), 0, data, bitOffset / 8, bytes());
  }
}
