package io.verbena.sim;

import io.verbena.fault.Impairment;
import io.verbena.packet.header.Packet;
import java.time.Duration;

/**
 * What a simulated network does to each packet. Chances are from 0 to 1, and independent. The
 * network copies what it needs.
 */
public final class Faults {
  double loss;
  double duplication;
  double reordering;
  double corruption;
  long delayNanos = 5_000;
  long reorderNanos = 100_000;
  long bitsPerSecond;
  long queueBytes;

  /** No faults, and a delay of 5 µs. */
  public Faults() {}

  public Faults loss(double chance) {
    loss = check("loss", chance);
    return this;
  }

  public Faults duplication(double chance) {
    duplication = check("duplication", chance);
    return this;
  }

  /** The chance that a packet is held up, for a random time up to {@code most}. */
  public Faults reordering(double chance, Duration most) {
    reordering = check("reordering", chance);
    reorderNanos = check("reordering", most);
    return this;
  }

  /** The chance that one to four bits of a packet are flipped. */
  public Faults corruption(double chance) {
    corruption = check("corruption", chance);
    return this;
  }

  /** The time that every packet takes, one way. */
  public Faults delay(Duration oneWay) {
    delayNanos = check("delay", oneWay);
    return this;
  }

  /**
   * Puts a switch port before each device, which sends at a rate and drops what its queue cannot
   * hold. It marks ECN-capable packets, the more the fuller it is, and stamps those that ask for
   * telemetry. Packets count from BTH to ICRC.
   */
  public Faults bottleneck(long bitsPerSecond, long queueBytes) {
    if (bitsPerSecond < 1000 || queueBytes < Packet.MAX_LENGTH) {
      throw new IllegalArgumentException(
          "A bottleneck has %d bit/s and a queue of %d bytes: use at least 1000 and %d."
              .formatted(bitsPerSecond, queueBytes, Packet.MAX_LENGTH));
    }
    this.bitsPerSecond = bitsPerSecond;
    this.queueBytes = queueBytes;
    return this;
  }

  Impairment impairment() {
    return new Impairment(
        loss, duplication, reordering, reorderNanos, delayNanos, bitsPerSecond, queueBytes);
  }

  /** The same path with no faults. */
  Faults healed() {
    Faults path = new Faults().delay(Duration.ofNanos(delayNanos));
    path.bitsPerSecond = bitsPerSecond;
    path.queueBytes = queueBytes;
    return path;
  }

  Faults copy() {
    return healed()
        .loss(loss)
        .duplication(duplication)
        .reordering(reordering, Duration.ofNanos(reorderNanos))
        .corruption(corruption);
  }

  private static double check(String name, double chance) {
    if (!(chance >= 0 && chance <= 1)) {
      throw new IllegalArgumentException(name + " is " + chance + ": use a chance from 0 to 1.");
    }
    return chance;
  }

  private static long check(String name, Duration time) {
    if (time.isNegative() || time.compareTo(Duration.ofDays(1)) > 0) {
      throw new IllegalArgumentException(name + " is " + time + ": use 0 to one day.");
    }
    return time.toNanos();
  }
}
