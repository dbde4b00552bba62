package io.verbena.packet.capture;

import java.nio.ByteBuffer;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The Extensible Record Format of Endace cards, in which ibdump also writes InfiniBand.
 *
 * <pre>
 *  0 | Seconds, fixed point 32.32 (8 bytes, little-endian) |
 *  8 | More | Type | Flags | Record length                 |
 * 12 | Loss counter        | Wire length                   |
 * 16 | 8-byte extension headers, while the last says More  |
 * </pre>
 */
final class ErfFormat {
  private static final int HEADER = 16;
  private static final int EXTENSION = 8;
  private static final int ETHERNET_PAD = 2;
  private static final int TYPE_ETHERNET = 2;
  private static final int TYPE_INFINIBAND = 21;
  private static final byte VARYING_LENGTH = 0x04;

  private ErfFormat() {}

  /** The frame in a record, or null if the record ends inside its own headers. */
  static @Nullable CapturedFrame unwrap(long number, ByteBuffer record) {
    if (record.limit() < HEADER) {
      return null;
    }
    int start = HEADER;
    for (boolean more = record.get(8) < 0; more; start += EXTENSION) {
      if (start + EXTENSION > record.limit()) {
        return null;
      }
      more = record.get(start) < 0;
    }
    CapturedFrame.Link link =
        switch (record.get(8) & 0x7F) {
          case TYPE_ETHERNET, 11, 16, 20 ->
              CapturedFrame.Link.ETHERNET; // plain, and three kinds of coloured
          case TYPE_INFINIBAND -> CapturedFrame.Link.INFINIBAND;
          default -> CapturedFrame.Link.OTHER;
        };
    if (link == CapturedFrame.Link.ETHERNET) {
      start += ETHERNET_PAD;
    }
    if (start > record.limit()) {
      return null;
    }
    int wireLength = record.getShort(14) & 0xFFFF;
    // Records may be padded beyond the frame's end.
    ByteBuffer bytes = record.slice(start, Math.min(wireLength, record.limit() - start));
    return new CapturedFrame(
        number, time(Long.reverseBytes(record.getLong(0))), link, bytes, wireLength);
  }

  static int headerLength(CapturedFrame.Link link) {
    return link == CapturedFrame.Link.ETHERNET ? HEADER + ETHERNET_PAD : HEADER;
  }

  /** Puts what goes before an Ethernet or InfiniBand frame. */
  static void putHeader(ByteBuffer out, CapturedFrame frame) {
    boolean ethernet = frame.link() == CapturedFrame.Link.ETHERNET;
    Instant time = frame.time();
    long fraction = (((long) time.getNano() << 32) + 500_000_000L) / 1_000_000_000L;
    out.putLong(Long.reverseBytes(time.getEpochSecond() << 32 | fraction));
    out.put((byte) (ethernet ? TYPE_ETHERNET : TYPE_INFINIBAND)).put(VARYING_LENGTH);
    out.putShort((short) (headerLength(frame.link()) + frame.bytes().limit()));
    out.putShort((short) 0).putShort((short) frame.wireLength());
    if (ethernet) {
      out.putShort((short) 0);
    }
  }

  private static Instant time(long fixedPoint) {
    long nanos = ((fixedPoint & 0xFFFF_FFFFL) * 1_000_000_000L + (1L << 31)) >>> 32;
    return Instant.ofEpochSecond(fixedPoint >>> 32, nanos);
  }
}
