package io.verbena.packet.capture;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** Reads a pcap or pcapng file one frame at a time, so memory does not grow with the file. */
public final class PcapReader implements Closeable {
  /** The longest record: libpcap's own limit for these link types. */
  public static final int MAX_RECORD = 262_144;

  private static final int GZIP = 0x1F8B;
  private static final int BUFFER = 1 << 16;

  interface Format {
    @Nullable CapturedFrame next(long number) throws IOException;

    long point();
  }

  private final InputStream stream;
  private final Format format;
  private long frames;

  /**
   * Reads the file header. Closing the reader closes the stream.
   *
   * @param source what errors call the stream
   * @throws CaptureException if it is not a capture of a kind that this class reads
   */
  public PcapReader(InputStream stream, String source) throws IOException {
    this.stream = stream;
    CaptureInput in = new CaptureInput(stream, source);
    int magic = in.magic();
    if (PcapFormat.isMagic(magic)) {
      format = new PcapFormat(in, ByteOrder.BIG_ENDIAN);
    } else if (PcapFormat.isMagic(Integer.reverseBytes(magic))) {
      format = new PcapFormat(in, ByteOrder.LITTLE_ENDIAN);
    } else if (magic == PcapngFormat.SECTION) {
      format = new PcapngFormat(in);
    } else {
      throw in.damaged(
          0, "this is not a pcap or pcapng file: it starts with %08x.".formatted(magic));
    }
  }

  /** Opens a file or a named pipe, which may hold gzip data. */
  public static PcapReader open(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new CaptureException(file.toString(), 0, "this is a directory, not a pcap file.");
    }
    // The stream of Files.newInputStream seeks, which a pipe refuses.
    return open(new FileInputStream(file.toFile()), file.toString());
  }

  /** Buffers a stream, and unpacks it if it is gzip data. A failure closes it. */
  public static PcapReader open(InputStream stream, String source) throws IOException {
    InputStream in = new BufferedInputStream(stream, BUFFER);
    try {
      in.mark(2);
      boolean packed = (in.read() << 8 | in.read()) == GZIP;
      in.reset();
      return new PcapReader(packed ? unpack(in, source) : in, source);
    } catch (IOException e) {
      in.close();
      throw e;
    }
  }

  private static InputStream unpack(InputStream in, String source) throws IOException {
    try {
      return new BufferedInputStream(new GZIPInputStream(in, BUFFER));
    } catch (EOFException | ZipException _) {
      throw new CaptureException(source, 0, "the gzip header is truncated or damaged.");
    }
  }

  /**
   * The next frame, or null at the end of the file.
   *
   * @throws CaptureException if the record is damaged; nothing after it can be read
   */
  public @Nullable CapturedFrame next() throws IOException {
    return format.next(++frames);
  }

  /** The {@link SightedFrame#point} of the last frame, as far as the file tells it. */
  long point() {
    return format.point();
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}
