package io.verbena.sm.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WarningsTest {
  private final List<String> log = new ArrayList<>();
  private long now;
  private final WarningRateLimiter warnings = new WarningRateLimiter(log::add, () -> now);

  @Test
  void aWarningShowsOnceInAPeriod() {
    warnings.warn("a");
    warnings.warn("a");
    now += WarningRateLimiter.PERIOD.toNanos();
    warnings.warn("a");
    assertThat(log).containsExactly("a", "a");
  }

  @Test
  void aFloodEndsInOneLineThatSaysSo() {
    for (int i = 0; i < 1000; i++) {
      warnings.warn("port " + i);
    }
    assertThat(log)
        .hasSize(WarningRateLimiter.MAX_PER_PERIOD + 1)
        .last()
        .asString()
        .startsWith("No more");
  }
}
