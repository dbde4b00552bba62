package io.verbena.testing;

import io.verbena.verbs.SendRequest;
import java.util.Arrays;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Masked atomics one bit at a time, as a model that shares no trick with the engine. */
public final class NaiveAtomics {
  private NaiveAtomics() {}

  /** Applies an atomic request to the little-endian value at {@code at}. */
  public static void apply(SendRequest request, byte[] memory, int at) {
    int bits = 8 * request.width();
    BitSet value = BitSet.valueOf(Arrays.copyOfRange(memory, at, at + request.width()));
    if (request.kind().name().endsWith("FETCH_AND_ADD")) {
      int carry = 0;
      for (int bit = 0; bit < bits; bit++) {
        int sum = (value.get(bit) ? 1 : 0) + (isSet(request.swapOrAdd(), bit) ? 1 : 0) + carry;
        value.set(bit, sum % 2 == 1);
        carry = isSet(request.swapOrBoundaryMask(), bit) ? 0 : sum / 2;
      }
    } else if (IntStream.range(0, bits)
        .noneMatch(
            bit ->
                isSet(request.compareMask(), bit)
                    && value.get(bit) != isSet(request.compare(), bit))) {
      for (int bit = 0; bit < bits; bit++) {
        if (isSet(request.swapOrBoundaryMask(), bit)) {
          value.set(bit, isSet(request.swapOrAdd(), bit));
        }
      }
    }
    System.arraycopy(
        Arrays.copyOf(value.toByteArray(), request.width()), 0, memory, at, request.width());
  }

  private static boolean isSet(long word, int bit) {
    return (word >>> bit & 1) != 0;
  }

  /** Makes a request a random masked atomic whose compare, given {@code present}, often holds. */
  public static SendRequest random(
      SplittableRandom random,
      SendRequest request,
      boolean add,
      long address,
      int key,
      int width,
      long present) {
    long thinning = random.nextLong();
    long mask = random.nextInt(4) == 0 ? -random.nextInt(2) : random.nextLong() & thinning;
    if (add) {
      return request.maskedFetchAndAdd(address, key, width, random.nextLong(), mask);
    }
    long compare =
        present ^ (random.nextBoolean() ? 1L << random.nextInt(64) : random.nextLong() & ~mask);
    return request.maskedCompareAndSwap(
        address, key, width, compare, mask, random.nextLong(), random.nextLong());
  }
}
