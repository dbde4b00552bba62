package io.verbena.perf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;

/** Why a listener turned a client away, as the text in a REJ's private data. */
record PerfRejection(String reason) {
  static final PerfRejection BUSY =
      new PerfRejection("It is serving another client: try again later.");

  private static final int MAX_BYTES = 148;

  /** Keeps printable characters only, since the text goes to a terminal. */
  static PerfRejection from(byte[] bytes) {
    return new PerfRejection(new String(bytes, US_ASCII).replaceAll("[^ -~]", ""));
  }

  byte[] toBytes() {
    return Arrays.copyOf(reason.getBytes(US_ASCII), MAX_BYTES);
  }
}
