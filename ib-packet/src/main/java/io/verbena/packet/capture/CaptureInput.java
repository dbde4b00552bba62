package io.verbena.packet.capture;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.ZipException;

/** The bytes of a capture file, and how far they have been read. */
final class CaptureInput {
  private final PushbackInputStream in;
  private final String source;
  private ByteOrder order = ByteOrder.BIG_ENDIAN;
  private long offset;

  CaptureInput(InputStream in, String source) {
    this.in = new PushbackInputStream(in, Integer.BYTES);
    this.source = source;
  }

  long offset() {
    return offset;
  }

  /** Sets the byte order of the buffers that {@link #read} returns. */
  void order(ByteOrder order) {
    this.order = order;
  }

  /** The first word of the file, big-endian, which stays to be read. */
  int magic() throws IOException {
    int word = read(0, "the magic number", Integer.BYTES).getInt(0);
    in.unread(ByteBuffer.allocate(Integer.BYTES).putInt(word).array());
    offset = 0;
    return word;
  }

  boolean atEnd() throws IOException {
    byte[] next = new byte[1];
    if (fill(next) == 0) {
      return true;
    }
    in.unread(next);
    return false;
  }

  /** Reads part of what starts at {@code start}, which errors call {@code what}. */
  ByteBuffer read(long start, String what, int length) throws IOException {
    byte[] bytes = new byte[length];
    int present = fill(bytes);
    if (present < length) {
      throw damaged(
          start,
          "the file is truncated: " + what + " has " + present + " of its " + length + " bytes.");
    }
    offset += length;
    return ByteBuffer.wrap(bytes).order(order);
  }

  /** Reads on, since a pipe cannot seek. */
  void skip(long start, String what, long length) throws IOException {
    for (long left = length; left > 0; left -= PcapReader.MAX_RECORD) {
      read(start, what, (int) Math.min(left, PcapReader.MAX_RECORD));
    }
  }

  /** Reads a frame's bytes, whose length the file has only claimed. */
  ByteBuffer readFrame(long start, String what, long length) throws IOException {
    if (length > PcapReader.MAX_RECORD) {
      throw damaged(
          start,
          "%s claims %d bytes, above %d: the file is damaged."
              .formatted(what, length, PcapReader.MAX_RECORD));
    }
    return read(start, what, (int) length).order(ByteOrder.BIG_ENDIAN);
  }

  private int fill(byte[] bytes) throws IOException {
    try {
      return in.readNBytes(bytes, 0, bytes.length);
    } catch (EOFException | ZipException e) {
      throw damaged(offset, "the gzip data is truncated or damaged: " + e.getMessage() + ".");
    }
  }

  CaptureException damaged(long at, String cause) {
    return new CaptureException(source, at, cause);
  }

  static long unsigned(ByteBuffer buffer, int at) {
    return Integer.toUnsignedLong(buffer.getInt(at));
  }
}
