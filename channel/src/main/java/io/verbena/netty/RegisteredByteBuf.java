package io.verbena.netty;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledDirectByteBuf;
import io.netty.util.internal.CleanableDirectBuffer;
import io.verbena.netty.RegisteredPool.Block;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A buffer in one block of a {@link RegisteredPool}. It moves to another when its capacity changes.
 */
final class RegisteredByteBuf extends UnpooledDirectByteBuf {
  /** The buffer frees its blocks itself, since the superclass does not own the first. */
  private record Unowned(ByteBuffer buffer) implements CleanableDirectBuffer {
    @Override
    public void clean() {}
  }

  private final RdmaByteBufAllocator allocator;
  private final AtomicInteger pins = new AtomicInteger();
  private Block block;
  private boolean mayMoveOut;

  /** Takes over a block. */
  RegisteredByteBuf(RdmaByteBufAllocator allocator, Block block, int capacity, int maxCapacity) {
    super(allocator, block.bytes().clear().limit(capacity), maxCapacity);
    this.allocator = allocator;
    this.block = block;
    clear();
  }

  /** Lets the buffer grow into ordinary memory rather than wait for the device. */
  RegisteredByteBuf neverWaiting() {
    mayMoveOut = true;
    return this;
  }

  /** The buffer that holds all of {@code view}'s bytes, if that is one of {@code allocator}. */
  static @Nullable RegisteredByteBuf behind(ByteBuf view, RdmaByteBufAllocator allocator) {
    ByteBuf root = view;
    while (root.unwrap() != null) {
      root = root.unwrap();
    }
    return root instanceof RegisteredByteBuf registered
            && registered.allocator.equals(allocator)
            && registered.block.isRegistered()
        ? registered
        : null;
  }

  /** The memory of a range of a view. It ignores whether the view is read-only. */
  MemorySegment segmentOf(ByteBuf view, int index, int length) {
    long address = MemorySegment.ofBuffer(view.nioBuffer(index, length)).address();
    return block.segment().asSlice(address - block.address(), length);
  }

  int lkey() {
    return block.lkey();
  }

  /** Keeps the buffer in its block while a device uses that. */
  void pin() {
    pins.incrementAndGet();
  }

  void unpin() {
    pins.decrementAndGet();
  }

  @Override
  public ByteBuf capacity(int capacity) {
    Block old = block;
    super.capacity(capacity);
    if (!block.equals(old)) {
      old.free();
    }
    return this;
  }

  @Override
  protected CleanableDirectBuffer allocateDirectBuffer(int capacity) {
    if (pins.get() > 0) {
      throw new IllegalStateException(
          "A buffer's capacity cannot change while it is shared, or is being written to a peer.");
    }
    block =
        mayMoveOut ? allocator.pool().takeOrOrdinary(capacity) : allocator.pool().take(capacity);
    return new Unowned(block.bytes().clear().slice(0, capacity));
  }

  @Override
  protected void deallocate() {
    super.deallocate();
    block.free();
  }
}
