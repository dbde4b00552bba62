package io.verbena.shim.program;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Explanations that wait for a program's next request, which takes them to its standard error. */
public final class PendingExplanations {
  private static final int MOST = 8;
  private static final Pattern NUMBER = Pattern.compile("0x\\p{XDigit}+|\\d+");

  private final Map<String, String> waiting = new LinkedHashMap<>();
  private final Runnable onAdded;

  public PendingExplanations(Runnable onAdded) {
    this.onAdded = onAdded;
  }

  /** Explanations that differ only in their numbers have one cause. */
  static String causeOf(String explanation) {
    return NUMBER.matcher(explanation).replaceAll("#");
  }

  /** Repeats of a cause are dropped, so that they cannot crowd out another. */
  public void add(String explanation) {
    if (waiting.size() < MOST
        && !explanation.isEmpty()
        && waiting.putIfAbsent(causeOf(explanation), explanation) == null) {
      onAdded.run();
    }
  }

  public List<String> take() {
    List<String> taken = List.copyOf(waiting.values());
    waiting.clear();
    return taken;
  }
}
