package io.verbena.packet.capture;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Reads a pcap file one frame at a time, so memory does not grow with the file. It takes both byte
 * orders, micro- and nanosecond times, and Ethernet or ERF records.
 *
 * <pre>
 * File   | Magic | Major | Minor | reserved (8 bytes) | Snap length | Link type |
 * Record | Seconds | Fraction | Captured length | Wire length | the captured bytes
 * </pre>
 */
public final class PcapReader implements Closeable {
  /** The longest record: libpcap's own limit for these link types. */
  public static final int MAX_RECORD = 262_144;

  private static final int FILE_HEADER = 24;
  private static final int RECORD_HEADER = 16;
  private static final int MICROSECONDS = 0xA1B2C3D4;
  private static final int NANOSECONDS = 0xA1B23C4D;
  private static final int PCAPNG = 0x0A0D0D0A;
  private static final int GZIP = 0x1F8B;
  private static final int LINK_ETHERNET = 1;
  private static final int LINK_ERF = 197;

  private final InputStream in;
  private final String source;
  private final ByteOrder order;
  private final long nanosPerTick;
  private final boolean erf;
  private long offset = FILE_HEADER;
  private long frames;

  /**
   * Reads the file header. Closing the reader closes the stream.
   *
   * @param source what errors call the stream
   * @throws CaptureException if it is not a capture of a kind that this class reads
   */
  public PcapReader(InputStream in, String source) throws IOException {
    this.in = in;
    this.source = source;
    ByteBuffer header = ByteBuffer.wrap(in.readNBytes(FILE_HEADER));
    order = byteOrder(header);
    header.order(order);
    requireWhole(0, "the file header", header.limit(), FILE_HEADER);
    nanosPerTick = header.getInt(0) == NANOSECONDS ? 1 : 1000;
    int major = header.getShort(4) & 0xFFFF;
    if (major != 2) {
      throw new CaptureException(source, 4, "pcap version " + major + " is unknown: expected 2.");
    }
    // The upper half says whether frames keep their FCS, which the decoder passes over anyway.
    int link = header.getInt(20) & 0xFFFF;
    if (link != LINK_ETHERNET && link != LINK_ERF) {
      throw new CaptureException(
          source,
          20,
          "link type "
              + link
              + " is neither Ethernet (1) nor ERF (197). Capture on one Ethernet interface, and"
              + " not on \"any\".");
    }
    erf = link == LINK_ERF;
  }

  public static PcapReader open(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new CaptureException(file.toString(), 0, "this is a directory, not a pcap file.");
    }
    InputStream in = new BufferedInputStream(Files.newInputStream(file));
    try {
      return new PcapReader(in, file.toString());
    } catch (IOException e) {
      in.close();
      throw e;
    }
  }

  private ByteOrder byteOrder(ByteBuffer header) throws CaptureException {
    requireWhole(0, "the magic number", header.limit(), 4);
    int magic = header.getInt(0);
    if (isPcap(magic)) {
      return ByteOrder.BIG_ENDIAN;
    }
    if (isPcap(Integer.reverseBytes(magic))) {
      return ByteOrder.LITTLE_ENDIAN;
    }
    String cause;
    if (magic == PCAPNG) {
      cause = "this is pcapng, not pcap. Convert it with: editcap -F pcap IN OUT";
    } else if (magic >>> 16 == GZIP) {
      cause = "this is gzip data, not pcap. Unpack it first.";
    } else {
      cause = "this is not a pcap file: it starts with " + HexFormat.of().toHexDigits(magic) + ".";
    }
    throw new CaptureException(source, 0, cause);
  }

  private static boolean isPcap(int magic) {
    return magic == MICROSECONDS || magic == NANOSECONDS;
  }

  /**
   * The next frame, or null at the end of the file.
   *
   * @throws CaptureException if the record is damaged; nothing after it can be read
   */
  public @Nullable Frame next() throws IOException {
    ByteBuffer header = ByteBuffer.wrap(in.readNBytes(RECORD_HEADER)).order(order);
    if (header.limit() == 0) {
      return null;
    }
    long start = offset;
    String name = "record " + ++frames;
    requireWhole(start, "the header of " + name, header.limit(), RECORD_HEADER);
    long captured = unsigned(header, 8);
    if (captured > MAX_RECORD) {
      throw new CaptureException(
          source,
          start,
          name + " claims " + captured + " bytes, above " + MAX_RECORD + ": the file is damaged.");
    }
    ByteBuffer bytes = ByteBuffer.wrap(in.readNBytes((int) captured));
    requireWhole(start, name, bytes.limit(), captured);
    offset += RECORD_HEADER + captured;
    if (!erf) {
      Instant time = Instant.ofEpochSecond(unsigned(header, 0), unsigned(header, 4) * nanosPerTick);
      return new Frame(frames, time, Frame.Link.ETHERNET, bytes, unsigned(header, 12));
    }
    Frame frame = Erf.unwrap(frames, bytes);
    if (frame == null) {
      throw new CaptureException(
          source, start, name + " has " + captured + " bytes, too few for its ERF headers.");
    }
    return frame;
  }

  private void requireWhole(long start, String what, int present, long length)
      throws CaptureException {
    if (present < length) {
      throw new CaptureException(
          source,
          start,
          "the file is truncated: " + what + " has " + present + " of its " + length + " bytes.");
    }
  }

  private static long unsigned(ByteBuffer header, int at) {
    return Integer.toUnsignedLong(header.getInt(at));
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
