package io.verbena.packet.header;

import java.nio.ByteBuffer;

/**
 * Atomic Acknowledge Extended Transport Header.
 *
 * <pre>
 *  0 | Original remote data (8 bytes) |
 * </pre>
 */
public final class AtomicAckEth extends HeaderView {
  public static final int LENGTH = 8;

  public AtomicAckEth() {}

  public AtomicAckEth wrap(ByteBuffer buffer, int offset) {
    moveTo(buffer, offset);
    return this;
  }

  public long original() {
    return i64(0);
  }

  public void set(long original) {
    put64(0, original);
  }
}
