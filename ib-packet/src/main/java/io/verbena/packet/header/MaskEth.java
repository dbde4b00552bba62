package io.verbena.packet.header;

/**
 * Verbena's own header for masked atomics, which follows their AtomicETH. A 4-byte operation uses
 * the low half of each operand, here and there.
 *
 * <pre>
 *  0 | Swap mask, or for an add the top bit of each field (8 bytes) |
 *  8 | Compare mask (8 bytes)                                       |
 * </pre>
 */
public final class MaskEth extends HeaderView<MaskEth> {
  public static final int LENGTH = 16;

  public long swapOrBoundaryMask() {
    return i64(0);
  }

  public long compareMask() {
    return i64(8);
  }

  public void set(long swapOrBoundaryMask, long compareMask) {
    put64(0, swapOrBoundaryMask);
    put64(8, compareMask);
  }
}
