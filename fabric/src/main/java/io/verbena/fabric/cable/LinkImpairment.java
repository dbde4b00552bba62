package io.verbena.fabric.cable;

/**
 * What a cable does to the packets that go one way along it.
 *
 * @param loss the share that vanish
 * @param corruption the share in which one bit flips
 * @param bitsPerSecond the most that it carries, or 0 for no limit
 */
public record LinkImpairment(double loss, double corruption, long delayNanos, long bitsPerSecond) {
  public static final LinkImpairment NONE = new LinkImpairment(0, 0, 0, 0);
}
