package io.verbena.sm.text;

import java.io.IOException;
import java.nio.file.Path;

/** A file that cannot be used. The message names the file, the line if there is one, and why. */
public final class BadFileException extends IOException {
  public BadFileException(Path file, String cause) {
    super(file + ": " + cause);
  }

  public BadFileException(Path file, int line, String cause) {
    super(file + ":" + line + ": " + cause);
  }
}
