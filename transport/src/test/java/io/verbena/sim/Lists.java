package io.verbena.sim;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.testing.End;
import io.verbena.verbs.Slice;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** Scatter and gather lists for seeded workloads. */
final class Lists {
  static final int SLOT_BYTES = 16 * 1024;
  static final int GAP = 16;

  private Lists() {}

  /** Up to four pieces from {@code start} on, with gaps between them, of {@code length} in all. */
  static List<Slice> pieces(SplittableRandom random, End end, long start, int length) {
    List<Slice> list = new ArrayList<>();
    long at = start;
    int left = length;
    for (int count = random.nextInt(1, 5); count > 0; count--) {
      int piece = count == 1 ? left : random.nextInt(left + 1);
      list.add(end.region.slice(at, piece));
      at += piece + random.nextInt(GAP);
      left -= piece;
    }
    return list;
  }

  static void store(List<Slice> list, byte[] data) {
    int at = 0;
    for (Slice piece : list) {
      MemorySegment.copy(data, at, piece.segment(), JAVA_BYTE, 0, (int) piece.length());
      at += (int) piece.length();
    }
  }

  static boolean holds(List<Slice> list, byte[] data) {
    ByteBuffer all = ByteBuffer.allocate(SLOT_BYTES);
    list.forEach(piece -> all.put(piece.segment().asByteBuffer()));
    return Arrays.equals(all.array(), 0, data.length, data, 0, data.length);
  }
}
