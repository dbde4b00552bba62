package io.verbena.timer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TimersTest {
  @Test
  void timersFireAsANaiveListOfDeadlinesWould() {
    SplittableRandom random = new SplittableRandom(1);
    Timers timers = new Timers();
    long[] deadlines = new long[40];
    Arrays.fill(deadlines, Timers.NEVER);
    Set<Integer> fired = new HashSet<>();
    List<Timers.Timer> all =
        IntStream.range(0, 40)
            .mapToObj(n -> timers.create(() -> assertThat(fired.add(n)).isTrue()))
            .toList();
    for (long now = 0; now < 50_000; now++) {
      timers.setTime(now);
      int chosen = random.nextInt(40);
      long delay = random.nextLong(200);
      deadlines[chosen] = delay < 160 ? now + delay : Timers.NEVER;
      if (delay < 160) {
        all.get(chosen).startIn(delay);
      } else if (delay < 180) {
        all.get(chosen).stop();
      } else {
        all.get(chosen).release();
      }
      assertThat(timers.nextDeadline())
          .isLessThanOrEqualTo(LongStream.of(deadlines).min().orElseThrow());
      timers.expire();
      for (int n = 0; n < 40; n++) {
        assertThat(fired.remove(n)).isEqualTo(deadlines[n] == now);
        deadlines[n] = deadlines[n] == now ? Timers.NEVER : deadlines[n];
      }
    }
  }
}
