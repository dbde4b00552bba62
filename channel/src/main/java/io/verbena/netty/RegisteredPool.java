package io.verbena.netty;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.verbena.verbs.Device;
import io.verbena.verbs.MemoryRegion;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * A device's registered memory, in blocks whose sizes are powers of two. The block that was freed
 * last is taken first, since it is still in the cache. A size that runs low grows on another
 * thread. Any thread may use the pool, but only {@link #take} ever waits for the device.
 */
final class RegisteredPool {
  private static final int LEAST_BLOCK_BYTES = 64;
  private static final int MOST_BLOCK_BYTES = 1 << 30;
  private static final int SLAB_BYTES = 1 << 20;
  private static final int MOST_BLOCKS_PER_SLAB = 1024;

  /** What each size keeps of free memory. Beyond it, empty slabs go back to the system. */
  private static final long KEPT_BYTES = 16 << 20;

  /** A larger block always goes back, or one passing buffer could pin a GiB for good. */
  private static final int MOST_KEPT_BLOCK_BYTES = 32 << 20;

  /** A spare block of a larger size would waste too much. */
  private static final int MOST_SPARE_BLOCK_BYTES = 4 << 20;

  /** A block. Its owner frees it once. */
  static final class Block {
    private final @Nullable Slab slab;
    private final @Nullable ByteBuf ordinary;
    private final MemorySegment segment;
    private final ByteBuffer bytes;

    private Block(@Nullable Slab slab, @Nullable ByteBuf ordinary, MemorySegment segment) {
      this.ordinary = ordinary;
      this.slab = slab;
      this.segment = segment;
      this.bytes = segment.asByteBuffer();
    }

    MemorySegment segment() {
      return segment;
    }

    /** A view of the whole block, whose position and limit are the owner's to move. */
    ByteBuffer bytes() {
      return bytes;
    }

    long address() {
      return segment.address();
    }

    boolean isRegistered() {
      return slab != null;
    }

    int lkey() {
      return requireNonNull(slab).region.lkey();
    }

    void free() {
      if (slab != null) {
        slab.sizeClass.free(slab, this);
      } else {
        requireNonNull(ordinary).release();
      }
    }
  }

  private static final class Slab {
    final SizeClass sizeClass;
    final MemoryRegion region;
    final ArrayDeque<Block> free = new ArrayDeque<>();
    final int blocks;

    Slab(SizeClass sizeClass, MemoryRegion region) {
      this.sizeClass = sizeClass;
      this.region = region;
      region
          .segment()
          .elements(MemoryLayout.sequenceLayout(sizeClass.blockBytes, JAVA_BYTE))
          .forEach(segment -> free.add(new Block(this, null, segment)));
      blocks = free.size();
    }
  }

  private final class SizeClass {
    final int blockBytes;
    private final ArrayDeque<Slab> withRoom = new ArrayDeque<>();
    private final long slabBytes;
    private final long lowBytes;
    private long freeBytes;
    private @Nullable CompletableFuture<?> growth;

    /** Whether the device refused the last slab, so that it is asked again only in need. */
    private boolean refused;

    SizeClass(int blockBytes) {
      this.blockBytes = blockBytes;
      slabBytes = (long) Math.clamp(SLAB_BYTES / blockBytes, 1, MOST_BLOCKS_PER_SLAB) * blockBytes;
      lowBytes = blockBytes <= MOST_SPARE_BLOCK_BYTES ? slabBytes / 2 : 0;
    }

    synchronized @Nullable Block tryTake() {
      Slab slab = withRoom.peek();
      if (slab == null) {
        return null;
      }
      Block block = slab.free.pop();
      if (slab.free.isEmpty()) {
        withRoom.pop();
      }
      freeBytes -= blockBytes;
      usedBytes.add(blockBytes);
      if (freeBytes < lowBytes && !refused) {
        var _ = grow();
      }
      return block;
    }

    /** Has a slab added on another thread, unless one is on its way. */
    synchronized CompletableFuture<?> grow() {
      if (growth == null) {
        growth = device.callAsync(Executors.callable(this::addSlab));
      }
      return growth;
    }

    private void addSlab() {
      Slab slab = null;
      try {
        slab = new Slab(this, device.allocate(slabBytes));
      } finally {
        synchronized (this) {
          growth = null;
          refused = slab == null;
          if (slab != null) {
            withRoom.add(slab);
            freeBytes += slabBytes;
          }
        }
      }
    }

    /** Registers outside the lock, so that other threads can free and take meanwhile. */
    Block takeFromNewSlab() {
      Slab slab = new Slab(this, device.allocate(slabBytes));
      Block block = slab.free.pop();
      synchronized (this) {
        refused = false;
        if (!slab.free.isEmpty()) {
          withRoom.push(slab);
          freeBytes += slabBytes - blockBytes;
        }
      }
      usedBytes.add(blockBytes);
      return block;
    }

    void free(Slab slab, Block block) {
      usedBytes.add(-blockBytes);
      synchronized (this) {
        if (slab.free.isEmpty()) {
          withRoom.push(slab);
        }
        slab.free.push(block);
        freeBytes += blockBytes;
        boolean kept =
            blockBytes <= MOST_KEPT_BLOCK_BYTES && freeBytes - slab.region.length() < KEPT_BYTES;
        if (kept || slab.free.size() < slab.blocks) {
          return;
        }
        withRoom.remove(slab);
        freeBytes -= slab.region.length();
      }
      var _ = device.callAsync(Executors.callable(slab.region::close));
    }
  }

  private final Device device;
  private final SizeClass[] classes =
      new SizeClass[Integer.numberOfTrailingZeros(MOST_BLOCK_BYTES) + 1];
  private final LongAdder usedBytes = new LongAdder();

  RegisteredPool(Device device) {
    this.device = device;
    Arrays.setAll(classes, log -> new SizeClass(1 << log));
  }

  static int checkSize(long bytes) {
    if (bytes > MOST_BLOCK_BYTES) {
      throw new IllegalArgumentException(
          "A registered buffer holds at most 1 GiB, not " + bytes + " bytes.");
    }
    return (int) bytes;
  }

  private SizeClass classOf(int bytes) {
    return classes[
        Integer.SIZE
            - Integer.numberOfLeadingZeros(Math.max(checkSize(bytes), LEAST_BLOCK_BYTES) - 1)];
  }

  /** Takes a block, and registers more memory in this thread if none is free. */
  Block take(int bytes) {
    SizeClass sizeClass = classOf(bytes);
    Block block = sizeClass.tryTake();
    return block != null ? block : sizeClass.takeFromNewSlab();
  }

  /** Takes a block if one is free. If none is, a size that has spare blocks grows. */
  @Nullable Block tryTake(int bytes) {
    SizeClass sizeClass = classOf(bytes);
    Block block = sizeClass.tryTake();
    if (block == null && sizeClass.lowBytes > 0) {
      var _ = sizeClass.grow();
    }
    return block;
  }

  /** Takes a block, or else makes one of ordinary memory, which is not registered. */
  Block takeOrOrdinary(int bytes) {
    Block block = tryTake(bytes);
    if (block != null) {
      return block;
    }
    ByteBuf ordinary = ByteBufAllocator.DEFAULT.directBuffer(bytes, bytes);
    return new Block(null, ordinary, MemorySegment.ofBuffer(ordinary.nioBuffer(0, bytes)));
  }

  /** Takes a block at once if one is free, and else when another thread has registered more. */
  CompletableFuture<Block> takeAsync(int bytes) {
    SizeClass sizeClass = classOf(bytes);
    Block block = sizeClass.tryTake();
    if (block != null) {
      return CompletableFuture.completedFuture(block);
    }
    return sizeClass.blockBytes >= SLAB_BYTES
        ? device.callAsync(() -> take(bytes))
        : sizeClass.grow().thenCompose(_ -> takeAsync(bytes));
  }

  long usedBytes() {
    return usedBytes.sum();
  }
}
