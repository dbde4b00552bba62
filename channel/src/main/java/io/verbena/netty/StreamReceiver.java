package io.verbena.netty;

import static io.verbena.netty.StreamProtocol.LARGE_SLOT_BYTES;
import static io.verbena.netty.StreamProtocol.NO_SLOTS;
import static io.verbena.netty.StreamProtocol.SLOTS;
import static io.verbena.netty.StreamProtocol.SMALL_SLOT_BYTES;
import static io.verbena.netty.StreamProtocol.WINDOW_BYTES;
import static io.verbena.netty.StreamProtocol.WINDOW_UNIT;

import io.netty.buffer.ByteBuf;
import io.verbena.netty.RegisteredPool.Block;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.ReceiveRequest;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * The receiving half of a stream. A slot is posted again as soon as its message has come, so that
 * credits flow even while the pipeline does not read. The window bounds what waits to be read.
 */
final class StreamReceiver {
  /** A shorter message is copied out of its slot, so that it does not hold a large block. */
  private static final int LEAST_UNCOPIED_BYTES = LARGE_SLOT_BYTES / 2;

  /** With twice as many, a fast sender would run out of slots before each grant. */
  private static final int SLOTS_PER_GRANT = SLOTS / 4;

  /** Unread bytes in a block. */
  private static final class Chunk {
    final Block block;
    int start;
    int end;

    Chunk(Block block, int end) {
      this.block = block;
      this.end = end;
    }

    int room() {
      return (int) block.segment().byteSize() - end;
    }
  }

  private final DeviceResources resources;
  private final QueuePair queuePair;
  private final ReceiveRequest request = new ReceiveRequest().id(PolledQueuePair.RECEIVE);
  private final ArrayDeque<Block> slots = new ArrayDeque<>(SLOTS);

  /** The small blocks whose slots are large now. With them a slot can always be replaced. */
  private final ArrayDeque<Block> spare = new ArrayDeque<>(1);

  private final ArrayDeque<Chunk> unread = new ArrayDeque<>(1);
  private int ungrantedSlots = NO_SLOTS;
  private int ungrantedBytes;
  private int window = WINDOW_BYTES;

  /** How many of the large slots count against the budget of stalled streams. */
  private int stalledSlots;

  private boolean grown;
  private boolean finished;
  private boolean discarding;

  StreamReceiver(DeviceResources resources, QueuePair queuePair) {
    this.resources = resources;
    this.queuePair = queuePair;
  }

  void postFirstSlots() {
    for (int slot = 0; slot < SLOTS; slot++) {
      post(resources.pool().take(SMALL_SLOT_BYTES));
    }
  }

  private void post(Block block) {
    slots.add(block);
    queuePair.postReceive(
        request.clearEntries().add(block.address(), block.segment().byteSize(), block.lkey()));
  }

  private static boolean isLarge(Block block) {
    return block.segment().byteSize() == LARGE_SLOT_BYTES;
  }

  /** Takes the message in the oldest slot. */
  void onMessage(int header, int length) throws ProtocolException {
    if (StreamProtocol.count(ungrantedSlots) == SLOTS) {
      throw StreamProtocol.violation("it sent a message with no slot");
    }
    if (finished && (length > 0 || (header & StreamProtocol.FIN) != 0)) {
      throw StreamProtocol.violation("it sent more after its FIN");
    }
    if (length > window) {
      throw StreamProtocol.violation(
          "it sent %d bytes into a window of %d".formatted(length, window));
    }
    window -= length;
    finished |= (header & StreamProtocol.FIN) != 0;

    // Taking memory may fail, so a block stays in the list until it is replaced.
    Block slot = slots.getFirst();
    boolean kept = !discarding && length >= LEAST_UNCOPIED_BYTES;
    if (discarding) {
      ungrantedBytes += length;
    } else if (!kept && length > 0) {
      append(slot, length);
    }
    Block next = replacementFor(slot, (header & StreamProtocol.BULK) != 0, kept);
    slots.removeFirst();
    grown |= isLarge(next) && !isLarge(slot);
    if (kept) {
      unread.add(new Chunk(slot, length));
    } else if (isLarge(slot) && !next.equals(slot)) {
      slot.free();
    }
    ungrantedSlots = StreamProtocol.concat(ungrantedSlots, StreamProtocol.single(isLarge(next)));
    post(next);
  }

  /** A slot is small if the pool has no large block ready, and a later message may ask again. */
  private Block replacementFor(Block slot, boolean bulk, boolean kept) {
    Semaphore budget = resources.largeSlots();
    if (isLarge(slot)) {
      if (bulk && !kept) {
        return slot;
      }
      Block next = bulk ? resources.pool().tryTake(LARGE_SLOT_BYTES) : null;
      if (next != null) {
        return next;
      }
      releaseLarge(1);
      return spare.pop();
    }
    if (!bulk || !budget.tryAcquire()) {
      return slot;
    }
    Block next = resources.pool().tryTake(LARGE_SLOT_BYTES);
    if (next == null) {
      budget.release();
      return slot;
    }
    spare.push(slot);
    return next;
  }

  private int largeSlots() {
    return spare.size();
  }

  private void releaseLarge(int count) {
    int stalled = Math.min(count, stalledSlots);
    stalledSlots -= stalled;
    resources.stalledSlots().release(stalled);
    resources.largeSlots().release(count - stalled);
  }

  /**
   * Lets active streams have large slots in place of this one's. False if too many have stalled.
   */
  boolean markStalled() {
    int count = largeSlots() - stalledSlots;
    if (!resources.stalledSlots().tryAcquire(count)) {
      return false;
    }
    resources.largeSlots().release(count);
    stalledSlots += count;
    return true;
  }

  /** Undoes {@link #markStalled}, if the budget of active streams has the room. */
  void markActive() {
    if (stalledSlots > 0 && resources.largeSlots().tryAcquire(stalledSlots)) {
      resources.stalledSlots().release(stalledSlots);
      stalledSlots = 0;
    }
  }

  /** Packs short messages together, so that the memory of unread bytes is near their number. */
  private void append(Block slot, int length) {
    Chunk last = unread.peekLast();
    if (last == null || last.room() < length) {
      last = new Chunk(resources.pool().takeOrOrdinary(Math.max(length, SMALL_SLOT_BYTES)), 0);
      unread.add(last);
    }
    MemorySegment.copy(slot.segment(), 0, last.block.segment(), last.end, length);
    last.end += length;
  }

  boolean hasUnread() {
    return !unread.isEmpty();
  }

  /** Whether the peer's FIN has come. */
  boolean isFinished() {
    return finished;
  }

  /**
   * The oldest message as a buffer, with no copy, if it is long and has at most {@code most} bytes.
   */
  @Nullable ByteBuf takeWhole(int most) {
    Chunk first = unread.getFirst();
    if (first.start > 0 || first.end < LEAST_UNCOPIED_BYTES || first.end > most) {
      return null;
    }
    unread.removeFirst();
    ungrantedBytes += first.end;
    return resources.allocator().adopt(first.block, first.end);
  }

  /** Copies what fits, up to the next long message, and returns how many bytes that was. */
  int copyTo(ByteBuf into) {
    int before = into.writerIndex();
    for (Chunk first = unread.peek(); first != null && into.isWritable(); first = unread.peek()) {
      int length = Math.min(into.writableBytes(), first.end - first.start);
      into.writeBytes(
          first.block.bytes().clear().position(first.start).limit(first.start + length));
      first.start += length;
      if (first.start == first.end) {
        unread.removeFirst().block.free();
        Chunk next = unread.peek();
        // Stopping here lets the next read take that message whole.
        if (next != null && next.end >= LEAST_UNCOPIED_BYTES && into.capacity() >= next.end) {
          break;
        }
      }
    }
    ungrantedBytes += into.writerIndex() - before;
    return into.writerIndex() - before;
  }

  /** Drops what is unread, and all that comes later. */
  void discard() {
    discarding = true;
    for (Chunk chunk : unread) {
      ungrantedBytes += chunk.end - chunk.start;
      chunk.block.free();
    }
    unread.clear();
  }

  /**
   * Whether there is enough to grant for a message of its own. One slot that has grown is enough,
   * since the peer gives back only the large slots that it knows of.
   */
  boolean owesCredit() {
    return grown
        || StreamProtocol.count(ungrantedSlots) >= SLOTS_PER_GRANT
        || ungrantedBytes >= WINDOW_BYTES / 2;
  }

  boolean owesSlot() {
    return ungrantedSlots != NO_SLOTS;
  }

  /** Grants all that has been freed, in the header that this returns. */
  int grant() {
    int bytes = ungrantedBytes - ungrantedBytes % WINDOW_UNIT;
    int header = StreamProtocol.header(ungrantedSlots, bytes);
    ungrantedSlots = NO_SLOTS;
    grown = false;
    ungrantedBytes -= bytes;
    window += bytes;
    return header;
  }

  void release() {
    discard();
    releaseLarge(largeSlots());
    slots.forEach(Block::free);
    slots.clear();
    spare.forEach(Block::free);
    spare.clear();
  }
}
