package io.verbena.sm.sweep;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.verbena.sm.text.OperatorLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells the operator which links and nodes came and went, and which links keep doing so. */
final class TopologyChangeLog {
  private static final int MAX_LINES = 40;
  private static final int FLAPS = 4;
  private static final int FLAP_SECONDS = 60;

  private final Set<Cable> lost = new LinkedHashSet<>();
  private final Set<Cable> gained = new LinkedHashSet<>();
  private final List<KnownPort> left = new ArrayList<>();
  private final Map<String, Flaps> flaps = new HashMap<>();

  private record Flaps(long since, int count) {}

  private record Cable(KnownPort one, KnownPort other) {
    /** The same whichever end saw it. */
    static Cable of(KnownPort one, KnownPort other) {
      return one.guid < other.guid ? new Cable(one, other) : new Cable(other, one);
    }

    @Override
    public String toString() {
      return one + " to " + other;
    }
  }

  void linkDown(KnownPort one, KnownPort other) {
    lost.add(Cable.of(one, other));
  }

  /** Only a link to a port that we already manage is logged, or a first sweep would list all. */
  void linkUp(KnownPort one, KnownPort other) {
    if (one.endPort().lid != 0 || other.endPort().lid != 0) {
      gained.add(Cable.of(one, other));
    }
  }

  /** A cable leads where it did. That is news only if its link has been down. */
  void linkStays(KnownPort one, KnownPort other) {
    if (lost.contains(Cable.of(one, other))) {
      linkUp(one, other);
    }
  }

  void left(KnownPort end) {
    if (end.lid != 0) {
      left.add(end);
    }
  }

  void report(OperatorLog log, long now) {
    list(log, "Link down: ", lost);
    list(log, "Link up: ", gained);
    list(log, "Out of reach: ", new LinkedHashSet<>(left));
    flaps.values().removeIf(flap -> now - flap.since > SECONDS.toNanos(FLAP_SECONDS));
    for (Cable cable : lost) {
      Flaps sum =
          flaps.merge(
              cable.toString(), new Flaps(now, 1), (old, _) -> new Flaps(old.since, old.count + 1));
      if (sum.count == FLAPS) {
        log.warn(
            "The link from %s is flapping: it went down %d times within %d s."
                .formatted(cable, FLAPS, FLAP_SECONDS));
      }
    }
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
