package io.verbena.sim;

import io.verbena.memory.Memory;
import io.verbena.timer.Timers;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** Makes a simulated device's memory absent for a while, at random. It is off until started. */
final class PageFaults {
  /** Waiters also run early, as they do when other pages of a program have come. */
  private static final long RETRY_NANOS = 10_000_000;

  private @Nullable SplittableRandom random;
  private double chance;
  private long longestNanos;
  private long presentNanos;

  /** From now on, each access starts a wait of up to {@code longestNanos} with some chance. */
  void start(SplittableRandom random, double chance, long longestNanos) {
    this.random = random;
    this.chance = chance;
    this.longestNanos = longestNanos;
  }

  void absentUntil(long nanos) {
    presentNanos = nanos;
  }

  /** A wait that has begun goes on to its end. */
  void stop() {
    random = null;
  }

  /** Throws {@link Memory.Absent} during a wait. */
  void check(Timers timers) {
    if (random != null && timers.now() >= presentNanos && random.nextDouble() < chance) {
      presentNanos = timers.now() + 1 + (random.nextLong(longestNanos) >> random.nextInt(12));
    }
    long left = presentNanos - timers.now();
    if (left > 0) {
      throw new Memory.Absent(retry -> timers.create(retry).startIn(Math.min(left, RETRY_NANOS)));
    }
  }
}
