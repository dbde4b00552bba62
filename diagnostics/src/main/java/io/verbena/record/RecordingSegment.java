package io.verbena.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.zip.CRC32C;
import net.openhft.chronicle.bytes.Bytes;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.DocumentContext;
import org.jspecify.annotations.Nullable;

/**
 * A Chronicle queue of one fixed-size file, with a batch in each document. Chronicle rolls its
 * files by time, which bounds nothing, so its clock stands still here and a full queue gives way to
 * a new one. None is ever reopened for writing, so a killed writer leaves nothing to recover.
 */
final class RecordingSegment implements AutoCloseable {
  private static final int BLOCK_BYTES = 16 << 20;

  /** Chronicle adds a quarter to the block, which stays a hole. */
  private static final int FILE_BYTES = BLOCK_BYTES / 4 * 5;

  /** With the queue's metadata. */
  static final int DISK_BYTES = FILE_BYTES + (1 << 20);

  /** For the index pages that a document may bring along. */
  private static final int SLACK_BYTES = 256 << 10;

  private static final String FILE = "19700101F.cq4";

  static {
    // Nothing is reported to anyone: the module that would do it is not even shipped.
    System.setProperty("chronicle.analytics.disable", "true");
    System.setProperty("chronicle.announcer.disable", "true");
    // It would take system properties from a file in the current directory.
    System.setProperty("system.properties", "/dev/null");
    System.setProperty("chronicle.disk.monitor.disable", "true");
    System.setProperty("background.releaser", "false");
    System.setProperty("disable.single.threaded.check", "true");
  }

  private final ChronicleQueue queue;
  private final CRC32C crc = new CRC32C();
  private @Nullable ExcerptAppender appender;
  private @Nullable ExcerptTailer tailer;
  private long end;

  static void checkJvm() throws IOException {
    if (!Object.class.getModule().isOpen("sun.nio.ch", RecordingSegment.class.getModule())) {
      throw new IOException(
          "Recordings need the JVM options of recorder.flags, which the verbena script gives.");
    }
  }

  private RecordingSegment(Path directory, boolean readOnly) {
    queue =
        SingleChronicleQueueBuilder.binary(directory)
            .blockSize(BLOCK_BYTES)
            .timeProvider(() -> 0)
            .readOnly(readOnly)
            .build();
  }

  static RecordingSegment create(Path directory) {
    return new RecordingSegment(directory, false);
  }

  static RecordingSegment read(Path directory) throws IOException {
    long size = Files.size(directory.resolve(FILE));
    if (size < FILE_BYTES) {
      throw new IOException("its file is cut to %d of %d bytes".formatted(size, FILE_BYTES));
    }
    return new RecordingSegment(directory, true);
  }

  boolean hasRoom(int bytes) {
    return end + bytes + SLACK_BYTES <= BLOCK_BYTES;
  }

  /** A reader sees all of a batch or none of it, whenever the writer dies. */
  void append(byte[] batch, int length) {
    if (appender == null) {
      appender = queue.createAppender();
    }
    try (DocumentContext document = appender.writingDocument()) {
      Bytes<?> bytes = Objects.requireNonNull(document.wire()).bytes();
      // Chronicle pads documents, so they say their own length.
      bytes.writeInt(length).writeInt(checksum(batch, length)).write(batch, 0, length);
      end = bytes.writePosition();
    }
  }

  /** The next batch, or null if there is none yet. */
  @Nullable ByteBuffer next() throws IOException {
    if (tailer == null) {
      tailer = queue.createTailer();
    }
    try (DocumentContext document = tailer.readingDocument()) {
      if (!document.isPresent()) {
        return null;
      }
      Bytes<?> bytes = Objects.requireNonNull(document.wire()).bytes();
      byte[] batch = new byte[Math.clamp(bytes.readInt(), 0, PendingEntryPages.PAGE_BYTES)];
      int expected = bytes.readInt();
      if (bytes.read(batch) != batch.length || checksum(batch, batch.length) != expected) {
        throw new IOException("a checksum is wrong");
      }
      return ByteBuffer.wrap(batch);
    }
  }

  private int checksum(byte[] batch, int length) {
    crc.reset();
    crc.update(batch, 0, length);
    return (int) crc.getValue();
  }

  @Override
  public void close() {
    queue.close();
  }
}
