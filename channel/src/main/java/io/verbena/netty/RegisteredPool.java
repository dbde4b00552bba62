package io.verbena.netty;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbena.verbs.Device;
import io.verbena.verbs.MemoryRegion;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * A device's registered memory, in blocks whose sizes are powers of two. The block that was freed
 * last is taken first, since it is still in the cache. Any thread may use it.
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

  /** A block. Its owner frees it once. */
  static final class Block {
    private final Slab slab;
    private final MemorySegment segment;
    private final ByteBuffer bytes;

    private Block(Slab slab, MemorySegment segment) {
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

    int lkey() {
      return slab.region.lkey();
    }

    void free() {
      slab.sizeClass.free(this);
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
          .forEach(segment -> free.add(new Block(this, segment)));
      blocks = free.size();
    }
  }

  private final class SizeClass {
    final int blockBytes;
    private final ArrayDeque<Slab> withRoom = new ArrayDeque<>();
    private long freeBytes;

    SizeClass(int blockBytes) {
      this.blockBytes = blockBytes;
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
      return block;
    }

    /** Registers outside the lock, so that other threads can free and take meanwhile. */
    Block takeFromNewSlab() {
      long blocks = Math.clamp(SLAB_BYTES / blockBytes, 1, MOST_BLOCKS_PER_SLAB);
      Slab slab = new Slab(this, device.allocate(blocks * blockBytes));
      Block block = slab.free.pop();
      synchronized (this) {
        if (!slab.free.isEmpty()) {
          withRoom.push(slab);
          freeBytes += (blocks - 1) * blockBytes;
        }
      }
      usedBytes.add(blockBytes);
      return block;
    }

    void free(Block block) {
      Slab slab = block.slab;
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

  Block take(int bytes) {
    SizeClass sizeClass =
        classes[
            Integer.SIZE
                - Integer.numberOfLeadingZeros(Math.max(checkSize(bytes), LEAST_BLOCK_BYTES) - 1)];
    Block block = sizeClass.tryTake();
    if (block == null) {
      return sizeClass.takeFromNewSlab();
    }
    usedBytes.add(sizeClass.blockBytes);
    return block;
  }

  long usedBytes() {
    return usedBytes.sum();
  }
}
