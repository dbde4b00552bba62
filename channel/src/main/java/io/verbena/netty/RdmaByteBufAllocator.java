package io.verbena.netty;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.verbena.netty.RegisteredPool.Block;
import io.verbena.verbs.Device;
import org.jspecify.annotations.Nullable;

/**
 * Direct buffers in a device's registered memory. A channel of that device sends a large one with
 * no copy, and can {@linkplain RdmaChannel#share share} any. Closing the device frees their memory.
 */
public final class RdmaByteBufAllocator extends AbstractByteBufAllocator {
  private final RegisteredPool pool;

  RdmaByteBufAllocator(Device device) {
    super(true);
    pool = new RegisteredPool(device);
  }

  /**
   * The one allocator of a device. {@link RdmaChannel#registeredAlloc()} gives that of a channel.
   */
  public static RdmaByteBufAllocator of(Device device) {
    return DeviceResources.of(device).allocator();
  }

  /** The bytes of registered memory that buffers and the device's channels now hold. */
  public long usedBytes() {
    return pool.usedBytes();
  }

  RegisteredPool pool() {
    return pool;
  }

  /** Makes a buffer that owns a block, and whose first bytes are readable. */
  ByteBuf adopt(Block block, int length) {
    return toLeakAwareBuffer(
        new RegisteredByteBuf(this, block, length, Integer.MAX_VALUE)
            .neverWaiting()
            .writerIndex(length));
  }

  /** A direct buffer, or null if more memory has to be registered first. */
  @Nullable ByteBuf tryDirectBuffer(int initialCapacity, int maxCapacity) {
    Block block = pool.tryTake(initialCapacity);
    return block == null
        ? null
        : toLeakAwareBuffer(
            new RegisteredByteBuf(this, block, initialCapacity, maxCapacity).neverWaiting());
  }

  @Override
  protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
    return toLeakAwareBuffer(
        new RegisteredByteBuf(this, pool.take(initialCapacity), initialCapacity, maxCapacity));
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
