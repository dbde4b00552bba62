package io.verbena.packet.header;

/**
 * RDMA Extended Transport Header.
 *
 * <pre>
 *  0 | Virtual address (8 bytes) |
 *  8 | R_Key                     |
 * 12 | DMA length                |
 * </pre>
 */
public final class Reth extends HeaderView<Reth> {
  public static final int LENGTH = 16;

  public long address() {
    return i64(0);
  }

  public int rkey() {
    return i32(8);
  }

  public long dmaLength() {
    return Integer.toUnsignedLong(i32(12));
  }

  public void set(long address, int rkey, long dmaLength) {
    put64(0, address);
    put32(8, rkey);
    put32(12, (int) dmaLength);
  }
}
