package io.verbena.packet.header;

/**
 * Local Route Header, with which every native InfiniBand packet starts.
 *
 * <pre>
 *  0 | VL | LVer | SL | reserved | LNH | Destination LID |
 *  4 | reserved | Packet length        | Source LID      |
 * </pre>
 */
public final class Lrh extends HeaderView<Lrh> {
  public static final int LENGTH = 8;

  // Values of nextHeader(). The other two, 0 and 1, mark raw packets, which have no BTH.
  public static final int NEXT_BTH = 2;
  public static final int NEXT_GRH = 3;

  public int virtualLane() {
    return u8(0) >> 4;
  }

  public int version() {
    return u8(0) & 0xF;
  }

  public int serviceLevel() {
    return u8(1) >> 4;
  }

  public int nextHeader() {
    return u8(1) & 3;
  }

  public int destinationLid() {
    return u16(2);
  }

  /** The bytes from the LRH to the ICRC, both included. The wire counts them in words. */
  public int packetLength() {
    return 4 * (u16(4) & 0x7FF);
  }

  public int sourceLid() {
    return u16(6);
  }

  /** Writes the whole header, with link version 0. */
  public void set(
      int virtualLane,
      int serviceLevel,
      int nextHeader,
      int destinationLid,
      int packetLength,
      int sourceLid) {
    put32(0, virtualLane << 28 | serviceLevel << 20 | nextHeader << 16 | destinationLid);
    put32(4, (packetLength / 4) << 16 | sourceLid);
  }
}
