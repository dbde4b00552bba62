package io.verbena.record;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Reads a recording in bounded memory, even while it is being written. It changes no file. */
public final class RecordingReader implements Closeable {
  private final RecordingDirectory directory;
  private final EntryDecoder decoder = new EntryDecoder();
  private final ArrayDeque<RecordingEntry> decoded = new ArrayDeque<>();
  private ByteBuffer batch = ByteBuffer.allocate(0);
  private @Nullable RecordingSegment segment;
  private long number;
  private @Nullable Instant last;
  private @Nullable String damage;

  /** Whether the writer has deleted what came before the next entry. */
  private boolean overtaken;

  private RecordingReader(RecordingDirectory directory) {
    this.directory = directory;
  }

  public static RecordingReader open(Path path) throws IOException {
    RecordingDirectory directory = new RecordingDirectory(path);
    directory.checkVersion();
    RecordingSegment.checkJvm();
    return new RecordingReader(directory);
  }

  /**
   * The next entry, or null if there is none for now. A damaged segment is read up to the damage,
   * and a gap then says what was wrong.
   */
  public @Nullable RecordingEntry next() throws IOException {
    while (decoded.isEmpty()) {
      if (damage != null) {
        RecordingEntry gap =
            new RecordingEntry.Gap(last == null ? directory.started() : last, damage);
        damage = null;
        return gap;
      }
      if (!decode() && damage == null && !advance()) {
        return null;
      }
    }
    last = decoded.getFirst().time();
    if (overtaken) {
      overtaken = false;
      return new RecordingEntry.Gap(last, "older entries were deleted, to keep within the limit.");
    }
    return decoded.poll();
  }

  /** Decodes one more entry of the open segment, if it has one. */
  private boolean decode() {
    try {
      if (!batch.hasRemaining()) {
        ByteBuffer next = segment == null ? null : segment.next();
        if (next == null) {
          return false;
        }
        batch = next;
      }
      decoder.next(batch, decoded::add);
      return true;
    } catch (IOException | RuntimeException | InternalError e) {
      abandon(e);
      return false;
    }
  }

  /** Moves on to a later segment, if there is one. Returns whether there may be more to read. */
  private boolean advance() throws IOException {
    long later =
        directory.segments().stream()
            .filter(other -> other > number && directory.isReady(other))
            .findFirst()
            .orElse(number);
    if (later == number) {
      return false;
    }
    // The writer may have added to this segment just before it made the next.
    if (decode() || damage != null) {
      return true;
    }
    close();
    overtaken |= later > number + 1;
    number = later;
    try {
      segment = RecordingSegment.read(directory.segment(number));
    } catch (IOException | RuntimeException | InternalError e) {
      abandon(e);
    }
    return true;
  }

  private void abandon(Throwable cause) {
    close();
    batch = ByteBuffer.allocate(0);
    if (directory.isReady(number)) {
      damage = "%s is damaged: %s.".formatted(directory.segment(number), Recorder.explain(cause));
    } else {
      overtaken = true;
    }
  }

  @Override
  public void close() {
    if (segment != null) {
      segment.close();
      segment = null;
    }
  }
}
