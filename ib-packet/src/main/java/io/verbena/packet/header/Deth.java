package io.verbena.packet.header;

import java.nio.ByteBuffer;

/**
 * Datagram Extended Transport Header.
 *
 * <pre>
 *  0 | Q_Key                |
 *  4 | reserved | Source QP |
 * </pre>
 */
public final class Deth extends View {
  public static final int LENGTH = 8;

  public Deth() {}

  public Deth wrap(ByteBuffer buffer, int offset) {
    moveTo(buffer, offset);
    return this;
  }

  public int qkey() {
    return i32(0);
  }

  public int sourceQp() {
    return low24(4);
  }

  public void set(int qkey, int sourceQp) {
    put32(0, qkey);
    put32(4, sourceQp);
  }
}
