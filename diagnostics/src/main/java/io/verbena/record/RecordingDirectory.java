package io.verbena.record;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The files of a recording.
 *
 * <pre>
 * verbena-recording   the format's version
 * lock                held by the process that records
 * 00000001/ ...       the segments, each with a file named ready once it can be read
 * </pre>
 */
record RecordingDirectory(Path path) {
  private static final String MARK = "verbena-recording";
  private static final String LOCK = "lock";
  private static final String READY = "ready";

  private boolean isRecording() {
    return Files.isRegularFile(path.resolve(MARK));
  }

  /** Refuses a format that cannot be read. Returns whether it is the one that is written. */
  boolean checkVersion() throws IOException {
    if (!isRecording()) {
      throw new IOException(path + " is not a recording: it has no file " + MARK + ".");
    }
    String version;
    try (InputStream in = Files.newInputStream(path.resolve(MARK))) {
      version = new String(in.readNBytes(16), StandardCharsets.US_ASCII).strip();
    }
    if (!version.matches("[1-" + RecordingFormat.VERSION + "]")) {
      throw new IOException(
          "%s is a recording of format '%s', and this Verbena knows formats 1 to %d."
              .formatted(path, version.replaceAll("[^!-~]", "?"), RecordingFormat.VERSION));
    }
    return version.equals(Integer.toString(RecordingFormat.VERSION));
  }

  /** Makes this a recording if it is new or empty, and keeps others out until the result closes. */
  FileChannel claim() throws IOException {
    if (Files.exists(path) && !Files.isDirectory(path)) {
      throw new IOException(path + " is a file. A recording is a directory.");
    }
    // Headers hold the keys to the program's memory.
    Files.createDirectories(
        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    if (!isRecording()) {
      if (!names().isEmpty()) {
        throw new IOException(path + " holds other files. Record into a new or empty directory.");
      }
      mark();
    }
    boolean current = checkVersion();
    FileChannel lock =
        FileChannel.open(path.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    if (!tryLock(lock)) {
      lock.close();
      throw new IOException("Another process records into " + path + ". Use another directory.");
    }
    if (!current) {
      raiseVersion();
    }
    return lock;
  }

  /**
   * The mark is overwritten in place, so that it is never empty. Its time is the recording's start.
   */
  private void raiseVersion() throws IOException {
    FileTime started = FileTime.from(started());
    Files.writeString(path.resolve(MARK), RecordingFormat.VERSION + "\n", StandardOpenOption.WRITE);
    Files.setLastModifiedTime(path.resolve(MARK), started);
  }

  private void mark() throws IOException {
    try {
      Files.writeString(path.resolve(MARK), RecordingFormat.VERSION + "\n");
    } catch (IOException e) {
      Files.deleteIfExists(path.resolve(MARK));
      throw e;
    }
  }

  private static boolean tryLock(FileChannel file) throws IOException {
    try {
      return file.tryLock() != null;
    } catch (OverlappingFileLockException _) {
      return false;
    }
  }

  Instant started() throws IOException {
    return Files.getLastModifiedTime(path.resolve(MARK)).toInstant();
  }

  /** The numbers of the segments, oldest first. */
  List<Long> segments() throws IOException {
    return names().stream()
        .filter(name -> name.matches("\\d{8,18}"))
        .map(Long::valueOf)
        .sorted()
        .toList();
  }

  Path segment(long number) {
    return path.resolve(String.format(Locale.ROOT, "%08d", number));
  }

  boolean isReady(long number) {
    return Files.exists(segment(number).resolve(READY));
  }

  void markReady(long number) throws IOException {
    Files.createFile(segment(number).resolve(READY));
  }

  void delete(long number) throws IOException {
    Files.deleteIfExists(segment(number).resolve(READY));
    for (String name : new RecordingDirectory(segment(number)).names()) {
      Files.delete(segment(number).resolve(name));
    }
    Files.delete(segment(number));
  }

  private List<String> names() throws IOException {
    try (Stream<Path> files = Files.list(path)) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }
}
