package io.verbena.sm.sa;

import io.verbena.sm.subnet.SubnetPort;
import java.math.BigDecimal;
import java.util.Arrays;

/** The rates of paths and groups. Their codes are not in order of speed; their ranks are. */
final class PathRate {
  // By rank.
  private static final int[] MEGABITS = {
    2_500, 5_000, 10_000, 14_000, 20_000, 25_000, 28_000, 30_000, 40_000, 50_000, 56_000, 60_000,
    80_000, 100_000, 112_000, 120_000, 168_000, 200_000, 300_000, 400_000, 600_000, 800_000,
    1_200_000, 1_600_000
  };
  private static final int[] CODES = {
    2, 5, 3, 11, 6, 15, 19, 4, 7, 20, 12, 8, 9, 16, 13, 10, 14, 17, 18, 21, 22, 23, 24, 25
  };

  private PathRate() {}

  /** The rank of a code, from 0, or -1 if it is no rate. */
  static int rank(int code) {
    for (int rank = 0; rank < CODES.length; rank++) {
      if (CODES[rank] == code) {
        return rank;
      }
    }
    return -1;
  }

  static int code(int rank) {
    return CODES[rank];
  }

  static int megabits(int rank) {
    return MEGABITS[rank];
  }

  /** The rank of the fastest rate that a port's link can carry. */
  static int ofLink(SubnetPort port) {
    int found = Arrays.binarySearch(MEGABITS, port.lanes() * port.speed().megabits());
    return found >= 0 ? found : -found - 2;
  }

  static String describe(int rank) {
    return BigDecimal.valueOf(MEGABITS[rank], 3).stripTrailingZeros().toPlainString() + " Gb/s";
  }
}
