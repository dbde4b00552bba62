package io.verbena.sm.performance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FaultHistoryTest {
  private static final CableEnd PORT = new CableEnd(1, 2);

  private final FaultHistory history = new FaultHistory();

  private void downAt(int... seconds) {
    IntStream.of(seconds)
        .forEach(second -> history.wentDown(PORT, TimeUnit.SECONDS.toNanos(second)));
  }

  @Test
  void aLinkFlapsWhenItGoesDownFourTimesInAnyMinute() {
    downAt(0, 30, 50, 70);
    assertThat(history.ends()).isEmpty();
    downAt(80);
    assertThat(history.of(PORT)).containsOnlyKeys(LinkFault.FLAPPING);
  }

  @Test
  void theHoldDownRunsFromTheLastTimeThatItWentDown() {
    downAt(0, 1, 2, 3, 200);
    long end = TimeUnit.SECONDS.toNanos(200) + FaultHistory.HOLD_DOWN;
    history.expire(end - 1);
    assertThat(history.timeToExpiry(end - 1)).isOne();
    history.expire(end);
    assertThat(history.ends()).isEmpty();
    assertThat(history.timeToExpiry(end)).isEqualTo(Long.MAX_VALUE);
  }
}
