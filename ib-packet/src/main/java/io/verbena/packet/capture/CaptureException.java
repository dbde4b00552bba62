package io.verbena.packet.capture;

import java.io.IOException;

/** A file that is not a capture that can be read, or that stops being one part-way. */
public final class CaptureException extends IOException {
  private final long offset;

  CaptureException(String source, long offset, String cause) {
    super(source + ", offset " + offset + ": " + cause);
    this.offset = offset;
  }

  /** Where in the file the faulty header, record or field starts. */
  public long offset() {
    return offset;
  }
}
