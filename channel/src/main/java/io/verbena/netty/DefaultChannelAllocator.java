package io.verbena.netty;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;

/**
 * What a stream's handlers allocate from, unless the user chose. A buffer that is large enough to
 * be sent with no copy is registered, if the pool has one ready. Others are Netty's own, which cost
 * less to allocate.
 */
final class DefaultChannelAllocator extends AbstractByteBufAllocator {
  private static final int LEAST_REGISTERED_BYTES = 32 << 10;

  /** Blocks are powers of two, so much larger ones could waste too much. */
  private static final int MOST_REGISTERED_BYTES = 4 << 20;

  private final RdmaByteBufAllocator registered;

  DefaultChannelAllocator(RdmaByteBufAllocator registered) {
    super(true);
    this.registered = registered;
  }

  @Override
  protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
    if (initialCapacity >= LEAST_REGISTERED_BYTES && initialCapacity <= MOST_REGISTERED_BYTES) {
      ByteBuf buffer = registered.tryDirectBuffer(initialCapacity, maxCapacity);
      if (buffer != null) {
        return buffer;
      }
    }
    return ByteBufAllocator.DEFAULT.directBuffer(initialCapacity, maxCapacity);
  }

  @Override
  protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
    return ByteBufAllocator.DEFAULT.heapBuffer(initialCapacity, maxCapacity);
  }

  @Override
  public boolean isDirectBufferPooled() {
    return true;
  }
}
