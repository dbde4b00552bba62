package io.verbena.packet.header;

/**
 * ACK Extended Transport Header. {@link AethSyndrome} reads and makes its first byte.
 *
 * <pre>
 *  0 | Syndrome | MSN |
 * </pre>
 */
public final class Aeth extends HeaderView<Aeth> {
  public static final int LENGTH = 4;

  public int syndrome() {
    return u8(0);
  }

  public int msn() {
    return low24(0);
  }

  public void set(int syndrome, int msn) {
    put32(0, syndrome << 24 | (msn & 0xFFFFFF));
  }
}
