package io.verbena.qp;

import java.util.List;

/** Partition keys: 15 bits of partition, and a top bit that marks a full member. */
public final class Pkey {
  private Pkey() {}

  /** Two keys match if they name the same partition and at least one is a full member. */
  public static boolean matches(int a, int b) {
    return ((a ^ b) & 0x7FFF) == 0 && ((a | b) & 0x8000) != 0;
  }

  /** The entry of a table that matches a packet's key, a full member if there is one; else -1. */
  public static int indexIn(List<Integer> table, int pkey) {
    int full = table.indexOf(pkey | 0x8000);
    return full >= 0 || (pkey & 0x8000) == 0 ? full : table.indexOf(pkey & 0x7FFF);
  }
}
