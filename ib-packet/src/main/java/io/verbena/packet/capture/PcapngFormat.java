package io.verbena.packet.capture;

import static io.verbena.packet.capture.CaptureInput.unsigned;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The pcapng format: sections, each with its own byte order and interfaces. Blocks that hold no
 * packet are passed over.
 *
 * <pre>
 * Block     | Type | Length | Body | Length |
 * Section   | Byte-order magic | Major | Minor | Section length (8 bytes) | Options
 * Interface | Link type | reserved | Snap length | Options
 * Enhanced  | Interface | Time (8 bytes) | Captured length | Wire length | the bytes | Options
 * Simple    | Wire length | the bytes
 * </pre>
 */
final class PcapngFormat implements PcapReader.Format {
  /** The same in both byte orders. */
  static final int SECTION = 0x0A0D0D0A;

  private static final int INTERFACE = 1;
  private static final int OBSOLETE_PACKET = 2;
  private static final int SIMPLE_PACKET = 3;
  private static final int ENHANCED_PACKET = 6;

  private static final int BYTE_ORDER_MAGIC = 0x1A2B3C4D;
  private static final int TIME_RESOLUTION = 9;
  private static final int TIME_OFFSET = 14;
  private static final int MAX_INTERFACES = 1 << 16;

  private record Interface(
      int index, int linkType, long snapLength, long ticksPerSecond, long epoch) {
    Instant time(long ticks) {
      long seconds = Long.divideUnsigned(ticks, ticksPerSecond) + epoch;
      double fraction = (double) Long.remainderUnsigned(ticks, ticksPerSecond) / ticksPerSecond;
      return Instant.ofEpochSecond(
          Math.clamp(seconds, 0, 0xFFFF_FFFFL), Math.round(fraction * 1e9));
    }
  }

  private final CaptureInput in;
  private final List<Interface> interfaces = new ArrayList<>();

  // Where the block that is being read starts, and where its body ends.
  private long start;
  private long end;

  private long point;

  PcapngFormat(CaptureInput in) throws IOException {
    this.in = in;
    readBlock(0);
  }

  @Override
  public long point() {
    return point;
  }

  @Override
  public @Nullable CapturedFrame next(long number) throws IOException {
    CapturedFrame frame = null;
    while (frame == null && !in.atEnd()) {
      frame = readBlock(number);
    }
    return frame;
  }

  private @Nullable CapturedFrame readBlock(long number) throws IOException {
    start = in.offset();
    ByteBuffer header = in.read(start, "a block's header", 8);
    int type = header.getInt(0);
    if (type == SECTION) {
      header.order(startSection());
    }
    long length = unsigned(header, 4);
    end = start + length - Integer.BYTES;
    if (length % 4 != 0 || end < in.offset()) {
      throw damaged("a block claims " + length + " bytes");
    }
    CapturedFrame frame = null;
    switch (type) {
      case INTERFACE -> addInterface();
      case ENHANCED_PACKET, OBSOLETE_PACKET -> frame = packet(number, type == OBSOLETE_PACKET);
      case SIMPLE_PACKET -> frame = simplePacket(number);
      default -> {}
    }
    in.skip(start, "the rest of a block", end - in.offset());
    if (unsigned(in.read(start, "the end of a block", Integer.BYTES), 0) != length) {
      throw damaged("a block's two lengths differ");
    }
    return frame;
  }

  private ByteOrder startSection() throws IOException {
    ByteBuffer fields = in.read(start, "a section's header", 8).order(ByteOrder.BIG_ENDIAN);
    if (fields.getInt(0) != BYTE_ORDER_MAGIC) {
      fields.order(ByteOrder.LITTLE_ENDIAN);
    }
    if (fields.getInt(0) != BYTE_ORDER_MAGIC) {
      throw damaged("a section has no byte-order magic");
    }
    int major = fields.getShort(4) & 0xFFFF;
    if (major != 1) {
      throw in.damaged(start, "pcapng version " + major + " is unknown: expected 1.");
    }
    interfaces.clear();
    in.order(fields.order());
    return fields.order();
  }

  private void addInterface() throws IOException {
    ByteBuffer fields = body("an interface's description", 8);
    long ticksPerSecond = 1_000_000;
    long epoch = 0;
    while (in.offset() < end) {
      ByteBuffer option = body("an option", 4);
      ByteBuffer value = body("an option", ((option.getShort(2) & 0xFFFF) + 3) & ~3);
      if (option.getShort(0) == TIME_RESOLUTION && value.limit() > 0) {
        ticksPerSecond = (long) Math.pow(value.get(0) < 0 ? 2 : 10, value.get(0) & 0x7F);
      } else if (option.getShort(0) == TIME_OFFSET && value.limit() == Long.BYTES) {
        epoch = value.getLong(0);
      }
    }
    if (interfaces.size() == MAX_INTERFACES) {
      throw damaged("a section has more than " + MAX_INTERFACES + " interfaces");
    }
    interfaces.add(
        new Interface(
            interfaces.size(),
            fields.getShort(0) & 0xFFFF,
            unsigned(fields, 4),
            ticksPerSecond,
            epoch));
  }

  private CapturedFrame packet(long number, boolean obsolete) throws IOException {
    ByteBuffer fields = body("the header of record " + number, 20);
    Interface from = numbered(obsolete ? fields.getShort(0) & 0xFFFF : unsigned(fields, 0));
    Instant time = from.time(unsigned(fields, 4) << 32 | unsigned(fields, 8));
    return frame(number, from, time, unsigned(fields, 12), unsigned(fields, 16));
  }

  private CapturedFrame simplePacket(long number) throws IOException {
    long wireLength = unsigned(body("the header of record " + number, 4), 0);
    Interface from = numbered(0);
    long captured = from.snapLength == 0 ? wireLength : Math.min(wireLength, from.snapLength);
    return frame(number, from, Instant.EPOCH, captured, wireLength);
  }

  private CapturedFrame frame(
      long number, Interface from, Instant time, long captured, long wireLength)
      throws IOException {
    String name = "record " + number;
    requireRoom(name, captured);
    ByteBuffer bytes = in.readFrame(start, name, captured);
    point = SightedFrame.mix(from.index, LinkTypes.point(from.linkType, bytes));
    CapturedFrame frame = LinkTypes.unwrap(from.linkType, number, time, bytes, wireLength);
    if (frame == null) {
      throw damaged(name + " is too short for its ERF headers");
    }
    return frame;
  }

  private Interface numbered(long index) throws CaptureException {
    if (index >= interfaces.size()) {
      throw damaged("a packet names interface " + index + ", which was never described");
    }
    return interfaces.get((int) index);
  }

  private ByteBuffer body(String what, int length) throws IOException {
    requireRoom(what, length);
    return in.read(start, what, length);
  }

  private void requireRoom(String what, long length) throws CaptureException {
    if (length > end - in.offset()) {
      throw damaged(what + " passes the end of its block");
    }
  }

  private CaptureException damaged(String cause) {
    return in.damaged(start, cause + ": the file is damaged.");
  }
}
