package io.verbena.packet.header;

/**
 * Invalidate Extended Transport Header.
 *
 * <pre>
 *  0 | R_Key |
 * </pre>
 */
public final class Ieth extends HeaderView<Ieth> {
  public static final int LENGTH = 4;

  public int rkey() {
    return i32(0);
  }

  public void set(int rkey) {
    put32(0, rkey);
  }
}
