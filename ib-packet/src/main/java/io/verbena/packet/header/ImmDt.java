package io.verbena.packet.header;

/**
 * Immediate Data Extended Transport Header.
 *
 * <pre>
 *  0 | Immediate data |
 * </pre>
 */
public final class ImmDt extends HeaderView<ImmDt> {
  public static final int LENGTH = 4;

  public int data() {
    return i32(0);
  }

  public void set(int data) {
    put32(0, data);
  }
}
