package io.verbena.sm.service;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Keeps clients from filling the log: in each period a warning shows once, and only so many do. */
final class WarningRateLimiter {
  static final Duration PERIOD = Duration.ofMinutes(10);
  static final int MAX_PER_PERIOD = 100;

  private final Set<String> shown = new HashSet<>();
  private final Consumer<String> log;
  private final LongSupplier nanos;
  private long periodStart;

  WarningRateLimiter(Consumer<String> log, LongSupplier nanos) {
    this.log = log;
    this.nanos = nanos;
    periodStart = nanos.getAsLong();
  }

  synchronized void warn(String message) {
    if (nanos.getAsLong() - periodStart >= PERIOD.toNanos()) {
      periodStart = nanos.getAsLong();
      shown.clear();
    }
    if (shown.size() < MAX_PER_PERIOD && shown.add(message)) {
      log.accept(message);
      if (shown.size() == MAX_PER_PERIOD) {
        log.accept(
            "No more warnings about requests for up to %d minutes.".formatted(PERIOD.toMinutes()));
      }
    }
  }
}
