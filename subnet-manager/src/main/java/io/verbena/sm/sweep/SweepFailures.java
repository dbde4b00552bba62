package io.verbena.sm.sweep;

import io.verbena.sm.text.OperatorLog;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What went wrong in one part of a sweep. A new failure earns more attempts, and is reported only
 * if it outlasts them. One that is already reported costs later sweeps no attempt and no line.
 */
final class SweepFailures {
  static final int ATTEMPTS_FOR_EACH = 4;
  private static final int MAX_ATTEMPTS = 32;
  private static final int MAX_LINES = 100;

  private final Set<String> current = new LinkedHashSet<>();
  private final Map<String, Integer> timesSeen = new HashMap<>();
  private Set<String> reported = Set.of();
  private int attempts;

  void add(String failure) {
    current.add(failure);
  }

  /** Adds one that is to be reported, but earns no attempt. */
  void addSettled(String failure) {
    current.add(failure);
    timesSeen.put(failure, ATTEMPTS_FOR_EACH);
  }

  /** Ends an attempt, and starts another if that is worth it. */
  boolean retry(boolean anyway) {
    boolean worth = anyway;
    for (String failure : current) {
      worth |=
          !reported.contains(failure)
              && timesSeen.merge(failure, 1, Integer::sum) < ATTEMPTS_FOR_EACH;
    }
    if (!worth || ++attempts == MAX_ATTEMPTS) {
      return false;
    }
    current.clear();
    return true;
  }

  /** Logs what is new among the last attempt's failures. */
  void report(OperatorLog log) {
    List<String> news = current.stream().filter(failure -> !reported.contains(failure)).toList();
    news.stream().limit(MAX_LINES).forEach(log::warn);
    if (news.size() > MAX_LINES) {
      log.warn("There are " + (news.size() - MAX_LINES) + " more problems like these.");
    }
    reported = Set.copyOf(current);
    current.clear();
    timesSeen.clear();
    attempts = 0;
  }

  /** Whether none stood at the last report, and none has been met since. */
  boolean isClear() {
    return reported.isEmpty() && attempts == 0;
  }

  /** How many stood at the last report. */
  int count() {
    return reported.size();
  }
}
