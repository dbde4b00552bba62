package io.verbena.fabric.cable;

import java.util.Arrays;

/** Picks the data lane that sends next, by a port's two tables of weights. */
public final class VlArbiter {
  public static final int ENTRIES = 8;

  private static final int WEIGHT_BYTES = 64;
  private static final int HIGH_LIMIT_BYTES = 4096;
  private static final int NO_HIGH_LIMIT = 255;

  /** Entries take turns; each lets its lane send until its weight is used up. */
  public static final class Table {
    private byte[] entries = new byte[2 * ENTRIES];
    private int lanes;
    private int current;
    private int left;

    /** Each entry is a byte for the lane and one for the weight. */
    public void set(byte[] block) {
      entries = Arrays.copyOf(block, 2 * ENTRIES);
      left = 0;
      lanes = 0;
      for (int entry = 0; entry < ENTRIES; entry++) {
        lanes |= entries[2 * entry + 1] == 0 ? 0 : 1 << (entries[2 * entry] & 0xF);
      }
    }

    public byte[] get() {
      return entries.clone();
    }

    private int pick(int ready) {
      while (left <= 0 || (ready >> (entries[2 * current] & 0xF) & 1) == 0) {
        current = (current + 1) % ENTRIES;
        left = WEIGHT_BYTES * (entries[2 * current + 1] & 0xFF);
      }
      return entries[2 * current] & 0xF;
    }
  }

  private final Table high = new Table();
  private final Table low = new Table();
  private int highLimit;
  private int highBytes;
  private boolean pickedHigh;

  /** Until a subnet manager says otherwise, all lanes weigh the same. */
  VlArbiter() {
    byte[] even = new byte[2 * ENTRIES];
    for (int lane = 0; lane < ENTRIES; lane++) {
      even[2 * lane] = (byte) lane;
      even[2 * lane + 1] = 64;
    }
    low.set(even);
  }

  public Table high() {
    return high;
  }

  public Table low() {
    return low;
  }

  /** PortInfo's VLHighLimit: how much the high table sends before the low one gets a packet in. */
  public void highLimit(int limit) {
    highLimit = limit;
  }

  /** One of the lanes whose bits are set; -1 if no table serves any of them. */
  int pick(int ready) {
    boolean lowWaits = (ready & low.lanes) != 0;
    pickedHigh =
        (ready & high.lanes) != 0
            && (!lowWaits
                || highLimit == NO_HIGH_LIMIT
                || highBytes <= highLimit * HIGH_LIMIT_BYTES);
    return pickedHigh ? high.pick(ready) : lowWaits ? low.pick(ready) : -1;
  }

  /** Charges the last pick for its packet. */
  void sent(int bytes) {
    (pickedHigh ? high : low).left -= bytes;
    highBytes = pickedHigh ? Math.min(highBytes + bytes, NO_HIGH_LIMIT * HIGH_LIMIT_BYTES) : 0;
  }
}
