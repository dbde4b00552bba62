package io.verbena.packet.header;

import java.nio.ByteBuffer;

/**
 * Invalidate Extended Transport Header.
 *
 * <pre>
 *  0 | R_Key |
 * </pre>
 */
public final class Ieth extends HeaderView {
  public static final int LENGTH = 4;

  public Ieth() {}

  public Ieth wrap(ByteBuffer buffer, int offset) {
    moveTo(buffer, offset);
    return this;
  }

  public int rkey() {
    return i32(0);
  }

  public void set(int rkey) {
    put32(0, rkey);
  }
}
