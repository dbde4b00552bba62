package io.verbena.cli;

import java.io.BufferedOutputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/** The files that a command's options name for its results. */
final class OutputFiles {
  private OutputFiles() {}

  /** Call it before the work, so that a wrong name is told at once. Its errors name the file. */
  static OutputStream create(@Nullable Path file) throws IOException {
    if (file == null) {
      return OutputStream.nullOutputStream();
    }
    try {
      OutputStream named =
          new FileOutputStream(file.toFile()) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
              try {
                super.write(bytes, offset, length);
              } catch (IOException e) {
                throw new IOException("Cannot write " + file + " (" + e.getMessage() + ").", e);
              }
            }
          };
      return new BufferedOutputStream(named, 1 << 16);
    } catch (FileNotFoundException e) {
      throw new IOException("Cannot write " + e.getMessage() + ".", e);
    }
  }

  /** Refuses an {@code option} whose {@code output} is the file {@code other}. */
  static void requireApart(
      CommandLine command, String option, @Nullable Path output, String what, @Nullable Path other)
      throws IOException {
    if (output != null
        && other != null
        && ((Files.exists(output) && Files.exists(other))
            ? Files.isSameFile(output, other)
            : output.toAbsolutePath().normalize().equals(other.toAbsolutePath().normalize()))) {
      throw new ParameterException(
          command, option + " would overwrite " + what + ": name another file.");
    }
  }
}
