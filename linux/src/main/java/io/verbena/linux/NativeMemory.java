package io.verbena.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Reads what a C pointer points to. Nothing checks the address. */
public final class NativeMemory {
  static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  private NativeMemory() {}

  public static byte[] bytesAt(long address, int length) {
    return ALL.asSlice(address, length).toArray(JAVA_BYTE);
  }

  public static String stringAt(long address) {
    return ALL.getString(address);
  }

  public static long pointerAt(long address) {
    return ALL.get(JAVA_LONG_UNALIGNED, address);
  }
}
