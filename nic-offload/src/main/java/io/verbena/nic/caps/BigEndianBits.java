package io.verbena.nic.caps;

/** Fields as the vendor's manuals number them: bit 0 is the top of the first byte. */
public final class BigEndianBits {
  private BigEndianBits() {}

  /** Up to 64 bits, unsigned. */
  public static long get(byte[] bytes, int first, int width) {
    long value = 0;
    for (int bit = first; bit < first + width; bit++) {
      value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
    }
    return value;
  }
}
