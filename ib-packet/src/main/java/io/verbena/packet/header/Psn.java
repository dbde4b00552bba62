package io.verbena.packet.header;

/** Arithmetic on packet sequence numbers, which wrap at 2^24. */
public final class Psn {
  public static final int MASK = 0xFFFFFF;

  private Psn() {}

  public static int add(int psn, int count) {
    return (psn + count) & MASK;
  }

  /** How far {@code psn} is ahead of {@code base}, from -2^23 to 2^23 - 1. */
  public static int distance(int psn, int base) {
    return (psn - base) << 8 >> 8;
  }

  /** How many steps forward lead from {@code base} to {@code psn}, from 0 to 2^24 - 1. */
  public static int stepsFrom(int base, int psn) {
    return (psn - base) & MASK;
  }

  /** The packets, and so PSNs, that a message takes. An empty message takes one. */
  public static int packets(long length, int mtu) {
    return (int) Math.max(1, (length + mtu - 1) >> Integer.numberOfTrailingZeros(mtu));
  }
}
