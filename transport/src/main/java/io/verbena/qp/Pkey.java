package io.verbena.qp;

/** Partition keys: 15 bits of partition, and a top bit that marks a full member. */
public final class Pkey {
  private Pkey() {}

  /** Two keys match if they name the same partition and at least one is a full member. */
  public static boolean matches(int a, int b) {
    return ((a ^ b) & 0x7FFF) == 0 && ((a | b) & 0x8000) != 0;
  }
}
