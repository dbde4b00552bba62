package io.verbena.packet.header;

/**
 * Atomic Extended Transport Header.
 *
 * <pre>
 *  0 | Virtual address (8 bytes)  |
 *  8 | R_Key                      |
 * 12 | Swap or add data (8 bytes) |
 * 20 | Compare data (8 bytes)     |
 * </pre>
 */
public final class AtomicEth extends HeaderView<AtomicEth> {
  public static final int LENGTH = 28;

  public long address() {
    return i64(0);
  }

  public int rkey() {
    return i32(8);
  }

  public long swapOrAdd() {
    return i64(12);
  }

  public long compare() {
    return i64(20);
  }

  public void set(long address, int rkey, long swapOrAdd, long compare) {
    put64(0, address);
    put32(8, rkey);
    put64(12, swapOrAdd);
    put64(20, compare);
  }
}
