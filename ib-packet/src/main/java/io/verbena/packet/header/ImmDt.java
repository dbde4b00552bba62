package io.verbena.packet.header;

import java.nio.ByteBuffer;

/**
 * Immediate Data Extended Transport Header.
 *
 * <pre>
 *  0 | Immediate data |
 * </pre>
 */
public final class ImmDt extends HeaderView {
  public static final int LENGTH = 4;

  public ImmDt() {}

  public ImmDt wrap(ByteBuffer buffer, int offset) {
    moveTo(buffer, offset);
    return this;
  }

  public int data() {
    return i32(0);
  }

  public void set(int data) {
    put32(0, data);
  }
}
