package io.verbena.perf;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;

/** Why a listener turned a client away, as the text in a REJ's private data. */
record Refusal(String reason) {
  static final Refusal BUSY = new Refusal("It is serving another client: try again later.");

  private static final int MAX_BYTES = 148;

  /** Keeps printable characters only, since the text goes to a terminal. */
  static Refusal from(byte[] bytes) {
    return new Refusal(new String(bytes, US_ASCII).replaceAll("[^ -~]", ""));
  }

  byte[] toBytes() {
    return Arrays.copyOf(reason.getBytes(US_ASCII), MAX_BYTES);
  }
}
