package io.verbena.sm.text;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.util.ArrayList;
import java.util.List;

/** Reads a file however an editor saved it: UTF-8 or UTF-16, a BOM or none, any line ending. */
public final class TextFile {
  private static final int MAX_MEBIBYTES = 64;
  private static final char BOM = 0xfeff;
  private static final char NO_BREAK_SPACE = 0xa0;

  private TextFile() {}

  /** The lines that are not blank. */
  public static List<NumberedLine> lines(Path file) throws BadFileException {
    String text = decode(bytes(file));
    if (text.indexOf(0) >= 0) {
      throw new BadFileException(file, "this is not a text file: it holds NUL bytes");
    }
    List<NumberedLine> lines = new ArrayList<>();
    int number = 0;
    for (String raw : text.replace(BOM, ' ').replace(NO_BREAK_SPACE, ' ').lines().toList()) {
      number++;
      if (!raw.isBlank()) {
        lines.add(new NumberedLine(file, number, raw.strip()));
      }
    }
    return lines;
  }

  /**
   * The lines that are more than a comment; none if there is no such file. A symbolic link to
   * nothing is an error, since its file may be on a disk that is not mounted yet.
   */
  public static List<NumberedLine> statementsIfAny(Path file) throws BadFileException {
    return Files.notExists(file, LinkOption.NOFOLLOW_LINKS)
        ? List.of()
        : lines(file).stream().filter(line -> !line.uncommented().isEmpty()).toList();
  }

  /** Replaces a file in one step, so that a crash at any moment leaves the old or the new. */
  public static void replace(Path file, String text, FileAttribute<?>... attributes)
      throws BadFileException {
    Path draft = file.resolveSibling(file.getFileName() + ".new");
    try {
      Path directory = file.getParent();
      if (directory != null && !Files.isDirectory(directory)) {
        Files.createDirectories(directory);
      }
      Files.deleteIfExists(draft);
      Files.createFile(draft, attributes);
      try (FileOutputStream out = new FileOutputStream(draft.toFile())) {
        out.write(text.getBytes(UTF_8));
        out.getFD().sync();
      }
      Files.move(draft, file, ATOMIC_MOVE);
    } catch (IOException e) {
      throw new BadFileException(file, "cannot write it: " + cause(e));
    }
  }

  /** Why a file could not be read or written, where the JDK's message gives only its name. */
  public static String cause(IOException e) {
    return switch (e) {
      case NoSuchFileException _ -> "no such file or directory";
      case AccessDeniedException _ -> "permission denied";
      case FileSystemException other when other.getReason() != null -> other.getReason();
      default -> String.valueOf(e.getMessage());
    };
  }

  /** The whole file, for a caller that must first tell text from binary. */
  public static byte[] bytes(Path file) throws BadFileException {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes((MAX_MEBIBYTES << 20) + 1);
    } catch (IOException e) {
      throw new BadFileException(file, "cannot read it: " + cause(e));
    }
    if (bytes.length > MAX_MEBIBYTES << 20) {
      throw new BadFileException(file, "it is larger than the limit of " + MAX_MEBIBYTES + " MiB");
    }
    return bytes;
  }

  public static String decode(byte[] bytes) {
    int mark = bytes.length < 2 ? 0 : (bytes[0] & 0xff) << 8 | (bytes[1] & 0xff);
    return new String(bytes, mark == 0xfffe || mark == 0xfeff ? UTF_16 : UTF_8);
  }
}
