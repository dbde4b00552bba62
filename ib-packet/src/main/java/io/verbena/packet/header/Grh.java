package io.verbena.packet.header;

/**
 * Global Route Header, which has the layout of an IPv6 header.
 *
 * <pre>
 *  0 | IPVer | Traffic class | Flow label       |
 *  4 | Payload length | Next header | Hop limit |
 *  8 | Source GID (16 bytes)                    |
 * 24 | Destination GID (16 bytes)               |
 * </pre>
 */
public final class Grh extends HeaderView<Grh> {
  public static final int LENGTH = 40;
  public static final int VERSION = 6;

  /** The {@link #nextHeader()} that announces a BTH. */
  public static final int NEXT_BTH = 0x1B;

  public int version() {
    return u8(0) >> 4;
  }

  public int trafficClass() {
    return i32(0) >> 20 & 0xFF;
  }

  public int flowLabel() {
    return i32(0) & 0xFFFFF;
  }

  /** The bytes after this header, up to and with the ICRC. */
  public int payloadLength() {
    return u16(4);
  }

  public int nextHeader() {
    return u8(6);
  }

  public int hopLimit() {
    return u8(7);
  }

  public long sourceHigh() {
    return i64(8);
  }

  public long sourceLow() {
    return i64(16);
  }

  public long destinationHigh() {
    return i64(24);
  }

  public long destinationLow() {
    return i64(32);
  }

  /** Writes all but the GIDs. */
  public Grh set(int trafficClass, int flowLabel, int payloadLength, int nextHeader, int hopLimit) {
    put32(0, VERSION << 28 | trafficClass << 20 | flowLabel);
    put32(4, payloadLength << 16 | nextHeader << 8 | hopLimit);
    return this;
  }

  public Grh setSource(long high, long low) {
    put64(8, high);
    put64(16, low);
    return this;
  }

  public Grh setDestination(long high, long low) {
    put64(24, high);
    put64(32, low);
    return this;
  }
}
