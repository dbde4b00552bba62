package io.verbena.packet.header;

/**
 * XRC Extended Transport Header.
 *
 * <pre>
 *  0 | reserved | XRC SRQ number |
 * </pre>
 */
public final class Xrceth extends HeaderView<Xrceth> {
  public static final int LENGTH = 4;

  public int srq() {
    return low24(0);
  }

  public void set(int srq) {
    put32(0, srq);
  }
}
