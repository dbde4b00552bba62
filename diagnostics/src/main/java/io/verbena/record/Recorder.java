package io.verbena.record;

import io.verbena.verbs.Device;
import io.verbena.verbs.Gid;
import io.verbena.verbs.GidEntry;
import io.verbena.verbs.Tap;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Writes a recording, on a thread of its own. Nothing that befalls it reaches the traffic. */
public final class Recorder implements AutoCloseable {
  /** Three segments. */
  public static final long LEAST_LIMIT = 64 << 20;

  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

  private final PendingEntryPages backlog = new PendingEntryPages();
  private final Path path;
  private final boolean payloads;
  private final Consumer<String> warnings;
  private final Thread writer;

  /**
   * Starts a recording, or continues one.
   *
   * @param title the first note
   * @param warnings is told if the recording stops by itself
   */
  public Recorder(
      Path path, long limitBytes, boolean payloads, String title, Consumer<String> warnings)
      throws IOException {
    this.path = path;
    this.payloads = payloads;
    this.warnings = warnings;
    SegmentAppender appender = start(limitBytes, title);
    writer = Thread.ofPlatform().name("verbena-recorder").daemon().start(() -> write(appender));
  }

  /** The first entry is written here, so that a disk that will not do is an error at once. */
  private SegmentAppender start(long limitBytes, String title) throws IOException {
    SegmentAppender appender;
    try {
      appender = new SegmentAppender(new RecordingDirectory(path), limitBytes);
    } catch (FileSystemException e) {
      throw cannotRecord(e);
    }
    try {
      note(false, title);
      writePage(appender);
      return appender;
    } catch (IOException | InterruptedException | RuntimeException | InternalError e) {
      appender.close();
      throw cannotRecord(e);
    }
  }

  private IOException cannotRecord(Throwable cause) {
    return new IOException("Cannot record into %s: %s.".formatted(path, explain(cause)), cause);
  }

  static String explain(Throwable cause) {
    return switch (cause) {
      case InternalError _ -> "the disk is full or has failed";
      case AccessDeniedException _ -> "permission denied";
      case NoSuchFileException e -> e.getFile() + " is missing";
      case FileSystemException e when e.getReason() != null -> e.getReason();
      case IOException e -> String.valueOf(e.getMessage()).replaceAll("\\.$", "");
      default -> cause.toString();
    };
  }

  private void write(SegmentAppender appender) {
    try (appender) {
      while (writePage(appender)) {}
    } catch (IOException | InterruptedException | RuntimeException | InternalError e) {
      backlog.close();
      warnings.accept(
          "The recording in %s has stopped, and all else goes on: %s.".formatted(path, explain(e)));
    }
  }

  private boolean writePage(SegmentAppender appender) throws IOException, InterruptedException {
    ByteBuffer page = backlog.take();
    if (page != null) {
      appender.append(page);
      backlog.release(page);
    }
    return page != null;
  }

  /** Records a device's packets, drops, state changes and completions. */
  public void watch(Device device, String name) {
    List<Gid> addresses = device.port().gids().stream().map(GidEntry::gid).toList();
    device.tap(new RecordingTap(backlog, payloads, name, addresses));
  }

  /** A tap for native packets that belong to no one device. */
  public Tap frames() {
    return new RecordingTap(backlog, payloads, "", List.of());
  }

  public void note(boolean warning, String text) {
    synchronized (backlog) {
      ByteBuffer out = backlog.begin(RecordingFormat.NOTE, 0);
      if (out != null) {
        backlog.end(RecordingFormat.putText(out.put((byte) (warning ? 1 : 0)), text));
      }
    }
  }

  /** Writes what is waiting. Any thread may call it, and more than once. */
  @Override
  public void close() {
    synchronized (backlog) {
      note(false, "The recording ends.");
      backlog.close();
    }
    try {
      if (!writer.join(CLOSE_TIMEOUT)) {
        warnings.accept("The disk does not answer, so the end of " + path + " is missing.");
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }
}
