package io.verbena.device;

import io.verbena.congestion.ExtensionOffer;
import io.verbena.engine.Engine;
import io.verbena.engine.PacketTarget;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.resource.NumberTable;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePairType;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * A device's engines. The first owns management, datagram queue pairs and all bookkeeping;
 * connected queue pairs are spread over all. A thread in the first may enter another, never the
 * reverse.
 */
final class EngineGroup {
  private final List<DrivenEngine> all;
  private final BitSet tied = new BitSet();
  private int next;

  /** The loop that gets every new queue pair, or -1 if they take turns. */
  private int chosen = -1;

  EngineGroup(
      List<? extends EngineDriver> drivers,
      NumberTable<PacketTarget> targets,
      MemoryKeyTable regions,
      ExtensionOffer offer) {
    AtomicInteger activePeers = new AtomicInteger();
    all =
        drivers.stream()
            .map(
                driver ->
                    new DrivenEngine(
                        driver,
                        new Engine(targets, regions, activePeers, driver.timers(), driver, offer)))
            .toList();
  }

  /** Only the first loop gets its thread now. */
  void start(Consumer<Throwable> onFailure) {
    try {
      all.forEach(loop -> loop.driver().start(loop.engine(), onFailure));
      first().driver().activate();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  void close() {
    all.reversed().forEach(loop -> loop.driver().close());
  }

  DrivenEngine first() {
    return all.getFirst();
  }

  List<DrivenEngine> all() {
    return all;
  }

  /** The loop for a new queue pair. Called inside the first. */
  int assign(QueuePairType type) {
    int index =
        chosen >= 0 ? chosen : type == QueuePairType.UD ? 0 : Math.floorMod(next++, all.size());
    all.get(index).driver().activate();
    return index;
  }

  /** As {@link #within}, and the queue pairs that the action makes belong to that loop. */
  void runFor(int index, Runnable action) {
    int before = chosen;
    chosen = index;
    try {
      within(all.get(index), action);
    } finally {
      chosen = before;
    }
  }

  /** Runs an action inside a loop. Called inside the first. */
  void within(DrivenEngine loop, Runnable action) {
    if (loop.equals(first())) {
      action.run();
    } else {
      loop.run(action);
    }
  }

  void tieToFirst(int index) {
    if (index > 0 && !tied.get(index)) {
      tied.set(index);
      all.get(index).run(() -> all.get(index).driver().shareLockWith(first().driver()));
    }
  }

  boolean isTied(int index) {
    return tied.get(index);
  }

  /** Waits until no engine is still using what it looked up earlier. Called inside the first. */
  void quiesce() {
    all.forEach(loop -> within(loop, () -> {}));
  }

  long count(Counter counter) {
    long sum = 0;
    for (int index = 0; index < all.size(); index++) {
      sum += all.get(index).engine().counters().get(counter);
    }
    return sum;
  }
}
