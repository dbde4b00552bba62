package io.verbena.packet.header;

/**
 * Atomic Acknowledge Extended Transport Header.
 *
 * <pre>
 *  0 | Original remote data (8 bytes) |
 * </pre>
 */
public final class AtomicAckEth extends HeaderView<AtomicAckEth> {
  public static final int LENGTH = 8;

  public long original() {
    return i64(0);
  }

  public void set(long original) {
    put64(0, original);
  }
}
