package io.verbena.shim.program;

import io.verbena.engine.Conductor;
import io.verbena.timer.Timers;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** This JVM as a program that the daemon serves. The test runs the conductor's jobs itself. */
final class OwnProcess implements Conductor {
  final Timers timers = new Timers();
  final ArrayDeque<Runnable> jobs = new ArrayDeque<>();

  ClientProcess open(int pid, int memoryFile, int pagemap) {
    return new ClientProcess(
        pid,
        new int[] {-1, memoryFile, pagemap},
        new ProcessCopyBatch(),
        new HeapBudget(1 << 20, () -> {}).open(UserQuota.UNLIMITED),
        this,
        timers);
  }

  @Override
  public <T> void offload(Supplier<T> work, Consumer<Supplier<T>> then) {
    jobs.add(() -> then.accept(Conductor.outcomeOf(work)));
  }
}
