package io.verbena.packet.capture;

import static io.verbena.packet.capture.CaptureInput.unsigned;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The classic pcap format, in both byte orders and with micro- or nanosecond times.
 *
 * <pre>
 * File   | Magic | Major | Minor | reserved (8 bytes) | Snap length | Link type |
 * Record | Seconds | Fraction | Captured length | Wire length | the captured bytes
 * </pre>
 */
final class PcapFormat implements PcapReader.Format {
  static final int FILE_HEADER = 24;
  static final int RECORD_HEADER = 16;
  static final int NANOSECONDS = 0xA1B23C4D;
  private static final int MICROSECONDS = 0xA1B2C3D4;

  private final CaptureInput in;
  private final long nanosPerTick;
  private final int linkType;
  private long point;

  PcapFormat(CaptureInput in, ByteOrder order) throws IOException {
    this.in = in;
    in.order(order);
    ByteBuffer header = in.read(0, "the file header", FILE_HEADER);
    nanosPerTick = header.getInt(0) == NANOSECONDS ? 1 : 1000;
    int major = header.getShort(4) & 0xFFFF;
    if (major != 2) {
      throw in.damaged(4, "pcap version " + major + " is unknown: expected 2.");
    }
    // The upper half says whether frames keep their FCS, which the decoder passes over anyway.
    linkType = header.getInt(20) & 0xFFFF;
    if (!LinkTypes.isKnown(linkType)) {
      throw in.damaged(
          20,
          "link type %d cannot be read. Capture on an Ethernet or InfiniBand interface, or on \"any\"."
              .formatted(linkType));
    }
  }

  static boolean isMagic(int word) {
    return word == MICROSECONDS || word == NANOSECONDS;
  }

  @Override
  public long point() {
    return point;
  }

  @Override
  public @Nullable CapturedFrame next(long number) throws IOException {
    if (in.atEnd()) {
      return null;
    }
    long start = in.offset();
    String name = "record " + number;
    ByteBuffer header = in.read(start, "the header of " + name, RECORD_HEADER);
    ByteBuffer bytes = in.readFrame(start, name, unsigned(header, 8));
    Instant time = Instant.ofEpochSecond(unsigned(header, 0), unsigned(header, 4) * nanosPerTick);
    point = LinkTypes.point(linkType, bytes);
    CapturedFrame frame = LinkTypes.unwrap(linkType, number, time, bytes, unsigned(header, 12));
    if (frame == null) {
      throw in.damaged(
          start, name + " has " + bytes.limit() + " bytes, too few for its ERF headers.");
    }
    return frame;
  }
}
