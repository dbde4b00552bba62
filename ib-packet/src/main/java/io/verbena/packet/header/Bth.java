package io.verbena.packet.header;

/**
 * Base Transport Header.
 *
 * <pre>
 *  0 | OpCode          | SE | M | PadCnt | TVer | P_Key            |
 *  4 | F | B | reserved | Destination QP                            |
 *  8 | A | reserved     | PSN                                       |
 * </pre>
 */
public final class Bth extends HeaderView<Bth> {
  public static final int LENGTH = 12;

  // Flags for set(). They are the bits of bytes 1, 4 and 8, in that order.
  public static final int SOLICITED = 0x80_00_00;
  public static final int MIG_REQ = 0x40_00_00;
  public static final int FECN = 0x00_80_00;
  public static final int BECN = 0x00_40_00;
  public static final int ACK_REQUEST = 0x00_00_80;

  public static final int DEFAULT_PKEY = 0xFFFF;

  /** The bytes that round a payload up to whole words. */
  public static int padFor(int payloadLength) {
    return -payloadLength & 3;
  }

  public int opcode() {
    return u8(0);
  }

  public int flags() {
    return (u8(1) & 0xC0) << 16 | (u8(4) & 0xC0) << 8 | (u8(8) & 0x80);
  }

  public boolean solicited() {
    return (u8(1) & 0x80) != 0;
  }

  public int padCount() {
    return u8(1) >> 4 & 3;
  }

  public int version() {
    return u8(1) & 0xF;
  }

  public int pkey() {
    return u16(2);
  }

  public int destinationQp() {
    return low24(4);
  }

  public boolean ackRequest() {
    return (u8(8) & 0x80) != 0;
  }

  public void requestAck() {
    put32(8, i32(8) | 0x8000_0000);
  }

  public int psn() {
    return low24(8);
  }

  /** Writes the whole header, with transport version 0. */
  public void set(int opcode, int flags, int padCount, int pkey, int destinationQp, int psn) {
    put32(0, opcode << 24 | (flags & 0xC0_00_00) | padCount << 20 | pkey);
    put32(4, (flags & 0xC0_00) << 16 | destinationQp);
    put32(8, (flags & 0x80) << 24 | psn);
  }
}
