package io.verbena.packet.header;

/**
 * Flush Extended Transport Header.
 *
 * <pre>
 *  0 | reserved (26 bits) | Selectivity level (2) | Placement type (4) |
 * </pre>
 */
public final class Feth extends HeaderView<Feth> {
  public static final int LENGTH = 4;

  public int selectivity() {
    return u8(3) >> 4 & 3;
  }

  public int placement() {
    return u8(3) & 0xF;
  }

  public void set(int selectivity, int placement) {
    put32(0, selectivity << 4 | placement);
  }
}
