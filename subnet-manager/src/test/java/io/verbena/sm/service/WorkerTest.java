package io.verbena.sm.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class WorkerTest {
  private final List<RuntimeException> bugs = new CopyOnWriteArrayList<>();
  private final AtomicInteger done = new AtomicInteger();

  @Test
  void whatDoesNotFitIsShedAndCounted() {
    TimedTaskLoop idle = new TimedTaskLoop("test", _ -> Long.MAX_VALUE, bugs::add);
    for (int i = 0; i < TimedTaskLoop.MAX_WAITING + 5; i++) {
      idle.offer(_ -> {});
    }
    idle.run(_ -> done.incrementAndGet());
    assertThat(idle.shed()).isEqualTo(5);
    assertThat(done).hasValue(1);
  }

  @Test
  void aBugIsReportedAndTheWorkGoesOn() {
    try (TimedTaskLoop worker = new TimedTaskLoop("test", _ -> Long.MAX_VALUE, bugs::add)) {
      worker.start();
      worker.offer(_ -> List.of().getFirst());
      worker.offer(_ -> done.incrementAndGet());
      await().until(() -> done.get() == 1);
      assertThat(bugs).hasSize(1);
    }
  }
}
