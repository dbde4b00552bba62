package io.verbena.shim;

import io.verbena.device.DeviceLoop;
import io.verbena.device.SoftDevice;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

/**
 * Gives each program an event loop, which then has all its objects. The daemon starts with one, and
 * adds another when each is busy or has its share of programs. Used inside the first engine.
 */
final class ProgramLoops {
  /** A job's processes start together and idle, so their number has to stand for their load. */
  private static final int PROGRAMS_PER_LOOP = 4;

  private static final double BUSY = 0.5;

  /** A loop, and what it has of the daemon's. */
  static final class Loop {
    final DeviceLoop engine;
    final ContextPoller contexts;
    private int programs;
    private boolean failed;

    private Loop(DeviceLoop engine, ContextPoller contexts) {
      this.engine = engine;
      this.contexts = contexts;
    }

    private boolean hasRoom() {
      return programs < PROGRAMS_PER_LOOP && engine.load() < BUSY;
    }

    void countPrograms(int change) {
      programs += change;
    }
  }

  private final List<Loop> all;

  ProgramLoops(SoftDevice device, List<ContextPoller> pollers) {
    all =
        IntStream.range(0, pollers.size())
            .mapToObj(index -> new Loop(device.loop(index), pollers.get(index)))
            .toList();
  }

  Loop first() {
    return all.getFirst();
  }

  /** The loop for a new program. */
  Loop choose() {
    List<Loop> free = all.stream().filter(loop -> !loop.failed && !loop.engine.isTied()).toList();
    Loop chosen =
        free.stream()
            .filter(Loop::hasRoom)
            .findFirst()
            .orElseGet(
                () ->
                    Collections.min(
                        free,
                        Comparator.comparingDouble(
                            loop ->
                                loop.engine.load() + (double) loop.programs / PROGRAMS_PER_LOOP)));
    try {
      chosen.engine.activate();
      return chosen;
    } catch (CompletionException | OutOfMemoryError _) {
      chosen.failed = true;
      return first(); // A lack of threads, memory or descriptors costs only speed.
    }
  }
}
