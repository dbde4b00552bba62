package io.verbena.sm.sweep;

import static io.verbena.sm.routing.CheckedRouting.LIDS_PER_BLOCK;

import java.util.Arrays;
import java.util.BitSet;

/** What a switch's linear forwarding table holds, as far as we have read it or it has taken it. */
final class InstalledTable {
  static final int UNKNOWN = -1;

  /** The blocks that may differ from the routing. */
  final BitSet due = new BitSet();

  private final BitSet known = new BitSet();
  private byte[] entries = {};

  /** Makes room for so many blocks, of which those that are not known are due. */
  void cover(int blocks) {
    if (entries.length < blocks * LIDS_PER_BLOCK) {
      entries = Arrays.copyOf(entries, blocks * LIDS_PER_BLOCK);
    }
    for (int block = known.nextClearBit(0); block < blocks; block = known.nextClearBit(block + 1)) {
      due.set(block);
    }
  }

  boolean knows(int block) {
    return known.get(block);
  }

  /** Whether it knows every block from {@code first} up to, but without, {@code end}. */
  boolean knows(int first, int end) {
    return known.nextClearBit(first) >= end;
  }

  /** A LID's port, or {@link #UNKNOWN}. */
  int port(int lid) {
    return known.get(lid / LIDS_PER_BLOCK) ? entries[lid] & 0xff : UNKNOWN;
  }

  boolean holds(int block, byte[] data) {
    int first = block * LIDS_PER_BLOCK;
    return known.get(block)
        && Arrays.equals(entries, first, first + LIDS_PER_BLOCK, data, 0, LIDS_PER_BLOCK);
  }

  void store(int block, byte[] data) {
    System.arraycopy(data, 0, entries, block * LIDS_PER_BLOCK, LIDS_PER_BLOCK);
    known.set(block);
  }

  /** A Set that got no answer may have been applied, or not. */
  void forget(int block) {
    known.clear(block);
    due.set(block);
  }
}
