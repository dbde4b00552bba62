package io.verbena.sm.status;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/** The last things that happened. Any thread may call it. */
public final class RecentEvents {
  static final int LENGTH = 50;

  private static final int MAX_CHARACTERS = 2_000;

  /** One line of the log. */
  public record Entry(Instant time, boolean warning, String message) {}

  private final Queue<Entry> entries = new ArrayDeque<>();

  public synchronized void add(boolean warning, String message) {
    if (entries.size() == LENGTH) {
      entries.remove();
    }
    String kept =
        message.length() > MAX_CHARACTERS ? message.substring(0, MAX_CHARACTERS) + "..." : message;
    entries.add(new Entry(Instant.now(), warning, kept));
  }

  /** The oldest comes first. */
  public synchronized List<Entry> entries() {
    return List.copyOf(entries);
  }
}
