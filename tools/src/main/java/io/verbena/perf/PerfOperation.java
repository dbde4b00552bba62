package io.verbena.perf;

import java.util.Locale;

/** What a run measures. The ordinal travels in a {@link PerfHandshake}, so new ones go last. */
public enum PerfOperation {
  WRITE,
  READ,
  SEND,
  /** Fetch-and-add. */
  ATOMIC;

  /** Whether data goes to the listener, rather than coming from it. */
  boolean pushes() {
    return this == WRITE || this == SEND;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
