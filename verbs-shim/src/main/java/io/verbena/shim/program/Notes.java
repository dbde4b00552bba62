package io.verbena.shim.program;

import java.util.ArrayList;
import java.util.List;

/** Explanations that wait for a program's next request, which takes them to its standard error. */
public final class Notes {
  private static final int MOST = 8;

  private final List<String> waiting = new ArrayList<>();
  private final Runnable onAdded;

  public Notes(Runnable onAdded) {
    this.onAdded = onAdded;
  }

  public void add(String explanation) {
    if (waiting.size() < MOST && !explanation.isEmpty()) {
      waiting.add(explanation);
      onAdded.run();
    }
  }

  public List<String> take() {
    List<String> taken = List.copyOf(waiting);
    waiting.clear();
    return taken;
  }
}
