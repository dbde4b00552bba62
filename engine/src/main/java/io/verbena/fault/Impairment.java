package io.verbena.fault;

import java.util.random.RandomGenerator;

/**
 * What a path does to each packet. Chances are from 0 to 1, and independent.
 *
 * @param reorderNanos the longest time for which a reordered packet is held
 * @param bitsPerSecond the rate of its {@link BottleneckQueue}, or 0 if it has none
 */
public record Impairment(
    double loss,
    double duplication,
    double reordering,
    long reorderNanos,
    long delayNanos,
    long bitsPerSecond,
    long queueBytes) {
  public static final Impairment CUT = new Impairment(1, 0, 0, 0, 0, 0, 0);

  public static boolean happens(double chance, RandomGenerator random) {
    return chance > 0 && random.nextDouble() < chance;
  }

  public boolean loses(RandomGenerator random) {
    return happens(loss, random);
  }

  public boolean duplicates(RandomGenerator random) {
    return happens(duplication, random);
  }

  /** The time that one packet takes, apart from its wait in the queue. */
  public long transitNanos(RandomGenerator random) {
    return delayNanos + (happens(reordering, random) ? random.nextLong(reorderNanos + 1) : 0);
  }
}
