package io.verbena.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Appends batches to a recording, and deletes its oldest segments to keep within a limit. */
final class SegmentAppender implements AutoCloseable {
  /**
   * What is left free. A mapped file learns of a full disk only by a memory fault, and the program
   * under study may want some room too.
   */
  private static final long RESERVE_BYTES = 8 << 20;

  private final RecordingDirectory directory;
  private final FileChannel lock;
  private final FileStore disk;
  private final long mostSegments;
  private @Nullable RecordingSegment segment;

  SegmentAppender(RecordingDirectory directory, long limitBytes) throws IOException {
    RecordingSegment.checkJvm();
    this.directory = directory;
    this.mostSegments = limitBytes / RecordingSegment.DISK_BYTES;
    lock = directory.claim();
    disk = Files.getFileStore(directory.path());
  }

  /** Writes a page, up to its position. */
  @SuppressWarnings("ByteBufferBackingArray") // Pages are allocated, not sliced.
  void append(ByteBuffer page) throws IOException {
    RecordingSegment current = segment;
    boolean fits = current != null && current.hasRoom(page.position());
    long number = fits ? 0 : makeRoom();
    long free = disk.getUsableSpace();
    if (free < RESERVE_BYTES) {
      throw new IOException("the disk is full, with %d KiB free".formatted(free >> 10));
    }
    if (current == null || !fits) {
      current = RecordingSegment.create(directory.segment(number));
      segment = current;
    }
    current.append(page.array(), page.position());
    if (!fits) {
      directory.markReady(number);
    }
  }

  /** Ends the segment, and returns the number of the next. */
  private long makeRoom() throws IOException {
    closeSegment();
    List<Long> numbers = directory.segments();
    for (int index = 0; index <= numbers.size() - mostSegments; index++) {
      directory.delete(numbers.get(index));
    }
    return numbers.isEmpty() ? 1 : numbers.getLast() + 1;
  }

  private void closeSegment() {
    if (segment != null) {
      segment.close();
      segment = null;
    }
  }

  @Override
  public void close() throws IOException {
    try (lock) {
      closeSegment();
    }
  }
}
