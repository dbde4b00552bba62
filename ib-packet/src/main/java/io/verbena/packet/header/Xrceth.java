package io.verbena.packet.header;

import java.nio.ByteBuffer;

/**
 * XRC Extended Transport Header.
 *
 * <pre>
 *  0 | reserved | XRC SRQ number |
 * </pre>
 */
public final class Xrceth extends HeaderView {
  public static final int LENGTH = 4;

  public Xrceth() {}

  public Xrceth wrap(ByteBuffer buffer, int offset) {
    moveTo(buffer, offset);
    return this;
  }

  public int srq() {
    return low24(0);
  }

  public void set(int srq) {
    put32(0, srq);
  }
}
