package io.verbena.packet.header;

import java.nio.ByteBuffer;

/**
 * ACK Extended Transport Header. {@link AethSyndrome} reads and makes its first byte.
 *
 * <pre>
 *  0 | Syndrome | MSN |
 * </pre>
 */
public final class Aeth extends HeaderView {
  public static final int LENGTH = 4;

  public Aeth() {}

  public Aeth wrap(ByteBuffer buffer, int offset) {
    moveTo(buffer, offset);
    return this;
  }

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
