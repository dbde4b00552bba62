package io.verbena.perf;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/** The bytes of a verified run: stretches of one endless stream of words that look random. */
final class VerifiedPayload {
  private static final ValueLayout.OfLong WORD =
      ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

  private VerifiedPayload() {}

  /** Where in the stream a pushed message starts: far from where any other does. */
  static long start(int qpIndex, long sequence) {
    return word(sequence * PerfWorkload.MAX_QUEUE_PAIRS + qpIndex);
  }

  static void fill(MemorySegment memory, long offset, long length, long start) {
    long words = length / Long.BYTES;
    for (long i = 0; i < words; i++) {
      memory.set(WORD, offset + i * Long.BYTES, word(start + i));
    }
    for (long at = words * Long.BYTES; at < length; at++) {
      memory.set(ValueLayout.JAVA_BYTE, offset + at, byteAt(start, at));
    }
  }

  static boolean matches(MemorySegment memory, long offset, long length, long start) {
    long words = length / Long.BYTES;
    long difference = 0;
    for (long i = 0; i < words; i++) {
      difference |= memory.get(WORD, offset + i * Long.BYTES) ^ word(start + i);
    }
    for (long at = words * Long.BYTES; at < length; at++) {
      difference |= memory.get(ValueLayout.JAVA_BYTE, offset + at) ^ byteAt(start, at);
    }
    return difference == 0;
  }

  private static byte byteAt(long start, long at) {
    return (byte) (word(start + at / Long.BYTES) >>> (at % Long.BYTES * Byte.SIZE));
  }

  private static long word(long index) {
    long mixed = (index + 1) * 0x9E37_79B9_7F4A_7C15L;
    return mixed ^ (mixed >>> 32);
  }
}
