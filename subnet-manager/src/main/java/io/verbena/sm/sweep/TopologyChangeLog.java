package io.verbena.sm.sweep;

import io.verbena.sm.text.OperatorLog;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Tells the operator which links and nodes came and went. */
final class TopologyChangeLog {
  private static final int MAX_LINES = 40;

  private final Set<KnownCable> lost = new LinkedHashSet<>();
  private final Set<KnownCable> gained = new LinkedHashSet<>();
  private final List<KnownPort> left = new ArrayList<>();

  void linkDown(KnownPort one, KnownPort other) {
    lost.add(KnownCable.of(one, other));
  }

  /** Only a link to a port that we already manage is logged, or a first sweep would list all. */
  void linkUp(KnownPort one, KnownPort other) {
    if (one.endPort().lid != 0 || other.endPort().lid != 0) {
      gained.add(KnownCable.of(one, other));
    }
  }

  /** A cable leads where it did. That is news only if its link has been down. */
  void linkStays(KnownPort one, KnownPort other) {
    if (lost.contains(KnownCable.of(one, other))) {
      linkUp(one, other);
    }
  }

  void left(KnownPort end) {
    if (end.lid != 0) {
      left.add(end);
    }
  }

  /** Logs the changes since the last report, and hands on each cable that went down. */
  void report(OperatorLog log, Consumer<KnownCable> wentDown) {
    list(log, "Link down: ", lost);
    list(log, "Link up: ", gained);
    list(log, "Out of reach: ", new LinkedHashSet<>(left));
    lost.forEach(wentDown);
    lost.clear();
    gained.clear();
    left.clear();
  }

  private static void list(OperatorLog log, String heading, Set<?> items) {
    items.stream().limit(MAX_LINES).forEach(item -> log.info(heading + item));
    if (items.size() > MAX_LINES) {
      log.info(heading + (items.size() - MAX_LINES) + " more");
    }
  }
}
