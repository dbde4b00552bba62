package io.verbena.link;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** Native memory for packets, seen both as the CRC and headers need it and as copies need it. */
public record PacketBuffer(ByteBuffer bytes, MemorySegment segment) {
  static final int CACHE_LINE = 64;

  public static PacketBuffer allocate(int capacity) {
    ByteBuffer bytes =
        ByteBuffer.allocateDirect(capacity + 2 * CACHE_LINE)
            .alignedSlice(CACHE_LINE)
            .slice(0, capacity);
    return new PacketBuffer(bytes, MemorySegment.ofBuffer(bytes));
  }

  public long address() {
    return segment.address();
  }
}
