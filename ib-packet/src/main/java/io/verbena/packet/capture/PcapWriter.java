package io.verbena.packet.capture;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;

/**
 * Writes a pcap file with nanosecond times. Wireshark reads native InfiniBand only from ERF
 * records, so a file for that link holds those, and can take Ethernet frames too.
 *
 * <p>Not thread-safe.
 */
public final class PcapWriter implements Closeable, Flushable {
  private final OutputStream out;
  private final boolean erf;
  private ByteBuffer record = ByteBuffer.allocate(0);

  /** Writes the file header. Closing the writer closes the stream. */
  public PcapWriter(OutputStream out, CapturedFrame.Link link) throws IOException {
    this.out = out;
    this.erf = link == CapturedFrame.Link.INFINIBAND;
    ByteBuffer header = ByteBuffer.allocate(PcapFormat.FILE_HEADER);
    header.putInt(PcapFormat.NANOSECONDS).putShort((short) 2).putShort((short) 4).putLong(0);
    header.putInt(PcapReader.MAX_RECORD).putInt(erf ? LinkTypes.ERF : LinkTypes.ETHERNET);
    out.write(header.array());
  }

  /** Creates or empties a file. What is written is buffered until {@link #flush()}. */
  public static PcapWriter create(Path file, CapturedFrame.Link link) throws IOException {
    return new PcapWriter(new BufferedOutputStream(Files.newOutputStream(file), 1 << 16), link);
  }

  /** Whether this file can hold frames of a link. */
  public boolean takes(CapturedFrame.Link link) {
    return link == CapturedFrame.Link.ETHERNET || (erf && link == CapturedFrame.Link.INFINIBAND);
  }

  /** Writes a whole frame of this file's link: LRH to VCRC, or Ethernet without its FCS. */
  public void write(Instant time, ByteBuffer buffer, int offset, int length) throws IOException {
    CapturedFrame.Link link = erf ? CapturedFrame.Link.INFINIBAND : CapturedFrame.Link.ETHERNET;
    write(
        new CapturedFrame(0, time, link, buffer.duplicate().clear().slice(offset, length), length));
  }

  /** Writes a frame of a link that this file {@link #takes}. Its number is not stored. */
  public void write(CapturedFrame frame) throws IOException {
    if (!takes(frame.link())) {
      throw new IllegalArgumentException("This capture cannot hold " + frame.link() + " frames.");
    }
    int header = erf ? ErfFormat.headerLength(frame.link()) : 0;
    int captured = frame.bytes().limit();
    int length = PcapFormat.RECORD_HEADER + header + captured;
    if (record.capacity() < length) {
      record = ByteBuffer.allocate(length);
    }
    Instant time = frame.time();
    record.clear().putInt((int) time.getEpochSecond()).putInt(time.getNano());
    record.putInt(header + captured).putInt((int) (header + frame.wireLength()));
    if (erf) {
      ErfFormat.putHeader(record, frame);
    }
    record.put(record.position(), frame.bytes(), 0, captured);
    out.write(record.array(), 0, length);
  }

  @Override
  public void flush() throws IOException {
    out.flush();
  }

  @Override
  public void close() throws IOException {
    out.close();
  }
}
