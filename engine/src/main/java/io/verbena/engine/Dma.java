package io.verbena.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.TrainKernel;
import io.verbena.memory.AccessMask;
import io.verbena.memory.AtomicArithmetic;
import io.verbena.memory.KeyedRegion;
import io.verbena.memory.Memory;
import io.verbena.memory.MemoryAccessor;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.packet.header.AtomicEth;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Reth;
import io.verbena.queue.Wqe;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * One engine's access to registered memory. Every transfer looks its key up afresh, since a region
 * may go at any time. A method that returns false leaves the reason in {@link #fault()}.
 */
public final class Dma {
  private enum Direction {
    READ,
    WRITE,
    WRITE_LAST
  }

  private final MemoryKeyTable regions;
  private final MemorySegment word = MemorySegment.ofArray(new long[1]);

  private @Nullable Memory recent;
  private @Nullable RunGatherer gatherer;
  private boolean batching;
  private boolean batchFailed;
  // The bytes of a batch's WRITEs: those that are queued, and those known to have landed.
  private int queuedBytes;
  private int landedBytes;
  private boolean uncommitted;
  private String fault = "";
  private Memory.@Nullable Absent absent;

  public Dma(MemoryKeyTable regions) {
    this.regions = regions;
  }

  /** Has a kernel fill runs of packets, and do most of the work of sealing them. */
  public void use(TrainKernel kernel) {
    gatherer = new RunGatherer(kernel);
  }

  public String fault() {
    return fault;
  }

  /** Whether the last failure was only that pages were not resident. */
  public boolean isAbsent() {
    return absent != null;
  }

  /** After such a failure, runs {@code retry} when the access may be made again. */
  public void whenPresent(Runnable retry) {
    requireNonNull(absent).whenPresent(retry);
  }

  /** Checks a range without touching it. An empty range needs no key. */
  public boolean allows(MemoryAccessor by, int key, long address, long length, int rights) {
    return length == 0 || find(by, key, address, length, rights) != null;
  }

  /** Checks every entry of a list. */
  public boolean allows(MemoryAccessor by, Wqe list, int rights) {
    for (int entry = 0; entry < list.entries(); entry++) {
      if (!allows(by, list.key(entry), list.address(entry), list.length(entry), rights)) {
        return false;
      }
    }
    return true;
  }

  /** Copies part of the message that a gather list names into a packet. */
  public boolean gather(
      MemoryAccessor by, Wqe list, long offset, MemorySegment to, int at, int length) {
    return walk(Direction.READ, by, list, offset, to, at, length);
  }

  /**
   * Gathers the payloads of a batch's last {@code count} packets, which start with {@code first}.
   */
  public boolean gatherRun(
      MemoryAccessor by, Wqe list, long offset, OutboundBatch out, Packet first, int count) {
    if (list.entries() == 1) {
      return readRun(
          by, list.key(0), list.address(0) + offset, AccessMask.LOCAL_READ, out, first, count);
    }
    return walkRun(Direction.READ, by, list, offset, out.segment(), first, count, out.stride());
  }

  /** Scatters the payloads of {@code count} packets that lie {@code stride} apart. */
  public boolean scatterRun(
      MemoryAccessor by, Wqe list, long offset, InboundPacket first, int count, int stride) {
    if (list.entries() == 1) {
      return writeRun(
          by, list.key(0), list.address(0) + offset, AccessMask.LOCAL_WRITE, first, count, stride);
    }
    return walkRun(
        Direction.WRITE, by, list, offset, first.segment(), first.packet(), count, stride);
  }

  private boolean walkRun(
      Direction direction,
      MemoryAccessor by,
      Wqe list,
      long offset,
      MemorySegment packets,
      Packet first,
      int count,
      int stride) {
    int length = first.payloadLength();
    boolean ok = true;
    for (int index = 0; ok && index < count; index++) {
      ok =
          walk(
              direction,
              by,
              list,
              offset + (long) index * length,
              packets,
              first.payloadOffset() + index * stride,
              length);
    }
    return ok;
  }

  /** Copies a payload into its place in a scatter list. */
  public boolean scatter(
      MemoryAccessor by, Wqe list, long offset, MemorySegment from, int at, int length) {
    return walk(Direction.WRITE, by, list, offset, from, at, length);
  }

  /** Scatters and commits an atomic's old value, which is as wide as the list, in host order. */
  public boolean scatterWord(MemoryAccessor by, Wqe list, long value) {
    word.set(JAVA_LONG, 0, value);
    int width = (int) list.length();
    int lowBytes = ByteOrder.nativeOrder() == ByteOrder.LITTLE_ENDIAN ? 0 : Long.BYTES - width;
    return scatter(by, list, 0, word, lowBytes, width) && commit();
  }

  /** Reads the payloads of a batch's last {@code count} packets, which start with {@code first}. */
  public boolean remoteReadRun(
      MemoryAccessor by, int key, long address, OutboundBatch out, Packet first, int count) {
    return first.payloadLength() == 0
        || readRun(by, key, address, AccessMask.REMOTE_READ, out, first, count);
  }

  /** One look-up serves a whole run of packets. */
  private boolean readRun(
      MemoryAccessor by,
      int key,
      long address,
      int rights,
      OutboundBatch out,
      Packet first,
      int count) {
    int length = first.payloadLength();
    int at = first.payloadOffset();
    boolean inOnePiece = count == 1 || out.stride() == length;
    if (!inOnePiece && gatherer != null && gatherer.isPending() && !commit()) {
      return false;
    }
    KeyedRegion region = find(by, key, address, (long) count * length, rights);
    if (region == null || !switchTo(region.memory())) {
      return false;
    }
    long offset = region.offsetOf(address);
    try {
      if (inOnePiece) {
        region.memory().read(offset, out.segment(), at, count * length);
      } else if (gatherer != null) {
        gatherer.gather(region.memory(), offset, out, at, length, count);
      } else {
        region.memory().readRun(offset, out.segment(), at, length, out.stride(), count);
      }
      return true;
    } catch (Memory.Fault e) {
      return failed(e);
    }
  }

  /** Writes the payloads of {@code count} packets that lie {@code stride} apart. */
  public boolean remoteWriteRun(
      MemoryAccessor by, int key, long address, InboundPacket first, int count, int stride) {
    return writeRun(by, key, address, AccessMask.REMOTE_WRITE, first, count, stride);
  }

  private boolean writeRun(
      MemoryAccessor by,
      int key,
      long address,
      int rights,
      InboundPacket first,
      int count,
      int stride) {
    int length = first.packet().payloadLength();
    int at = first.packet().payloadOffset();
    KeyedRegion region = find(by, key, address, (long) count * length, rights);
    if (region == null || !switchTo(region.memory())) {
      return false;
    }
    long offset = region.offsetOf(address);
    try {
      if (stride == length) {
        region.memory().write(offset, first.segment(), at, count * length);
      } else {
        region.memory().writeRun(offset, first.segment(), at, length, stride, count);
      }
      return true;
    } catch (Memory.Fault e) {
      return failed(e);
    }
  }

  public boolean remoteWrite(
      MemoryAccessor by,
      int key,
      long address,
      MemorySegment from,
      int at,
      int length,
      boolean last) {
    Direction direction = last ? Direction.WRITE_LAST : Direction.WRITE;
    boolean ok = copy(direction, by, key, address, AccessMask.REMOTE_WRITE, from, at, length);
    queuedBytes += ok && batching ? length : 0;
    return ok;
  }

  /** Runs the atomic operation of a packet; its old value is then in {@link #original()}. */
  public boolean atomic(MemoryAccessor by, Packet request) {
    AtomicEth header = request.atomicEth();
    int width = request.operation().atomicWidth();
    KeyedRegion region = find(by, header.rkey(), header.address(), width, AccessMask.REMOTE_ATOMIC);
    if (region == null || !commit()) {
      return false;
    }
    try {
      word.set(
          JAVA_LONG,
          0,
          AtomicArithmetic.run(region.memory(), region.offsetOf(header.address()), request));
      return true;
    } catch (Memory.Fault e) {
      return failed(e);
    }
  }

  /** Whether a range is in a region, and aligned there as its address is. */
  public boolean isAligned(int key, long address, int width) {
    KeyedRegion region = regions.named(key);
    return region != null && region.memory().isAligned(region.offsetOf(address), width);
  }

  /** Stores the payload of a WRITE, of 1, 2, 4 or 8 bytes, in one piece. */
  public boolean store(MemoryAccessor by, MemorySegment from, Packet write) {
    Reth reth = write.reth();
    int width = write.payloadLength();
    int at = write.payloadOffset();
    KeyedRegion region = find(by, reth.rkey(), reth.address(), width, AccessMask.REMOTE_WRITE);
    if (region == null || !commit()) {
      return false;
    }
    long value =
        switch (width) {
          case 1 -> from.get(JAVA_BYTE, at);
          case 2 -> from.get(ValueLayout.JAVA_SHORT_UNALIGNED, at);
          case 4 -> from.get(ValueLayout.JAVA_INT_UNALIGNED, at);
          default -> from.get(ValueLayout.JAVA_LONG_UNALIGNED, at);
        };
    try {
      region.memory().store(region.offsetOf(reth.address()), width, value);
      return true;
    } catch (Memory.Fault e) {
      return failed(e);
    }
  }

  /**
   * Makes a range, or all that its key opens, visible to every reader. Returns what would make it
   * durable too, which blocks; or null if it fails.
   */
  public @Nullable Runnable flush(MemoryAccessor by, Reth range, boolean whole, int rights) {
    if (!whole && range.dmaLength() == 0) {
      return () -> {};
    }
    KeyedRegion named = whole ? regions.named(range.rkey()) : null;
    long address = named == null ? range.address() : named.address();
    long length = named == null ? range.dmaLength() : named.length();
    KeyedRegion region = find(by, range.rkey(), address, length, rights);
    if (region == null || !commit()) {
      return null;
    }
    try {
      region.memory().flush(region.offsetOf(address), length, false);
      return () -> region.memory().flush(region.offsetOf(address), length, true);
    } catch (Memory.Fault e) {
      failed(e);
      return null;
    }
  }

  public MemoryKeyTable regions() {
    return regions;
  }

  public long original() {
    return word.get(JAVA_LONG, 0);
  }

  /** Finishes the transfers that a {@link Memory} has queued. */
  public boolean commit() {
    if (!uncommitted) {
      return true;
    }
    uncommitted = false;
    try {
      requireNonNull(recent).commit();
      landedBytes += queuedBytes;
      queuedBytes = 0;
      return true;
    } catch (Memory.Fault e) {
      loseQueued(e);
      return failed(e);
    } finally {
      if (gatherer != null) {
        gatherer.finish();
      }
    }
  }

  private void loseQueued(Memory.Fault cause) {
    batchFailed |= batching;
    landedBytes +=
        cause instanceof Memory.Gone gone ? Math.min(gone.landedBytes(), queuedBytes) : 0;
    queuedBytes = 0;
  }

  public boolean isCommitted() {
    return !uncommitted;
  }

  /** From now until {@link #endBatch}, messages share their commits. */
  public void beginBatch() {
    batching = true;
    landedBytes = 0;
  }

  /** How many bytes of the last batch's WRITEs landed, counted from its first. */
  public int landedBytes() {
    return landedBytes;
  }

  /** Commits a message that has been gathered, unless a batch will. */
  public boolean endMessage() {
    return batching || commit();
  }

  /**
   * Whether a queued copy has failed in this batch. It may have been that of any of its messages.
   */
  public boolean hasBatchFailed() {
    return batchFailed;
  }

  /** Commits, and returns whether no queued copy has failed in the batch. */
  public boolean endBatch() {
    boolean ok = commit() && !batchFailed;
    batching = false;
    batchFailed = false;
    return ok;
  }

  private boolean walk(
      Direction direction,
      MemoryAccessor by,
      Wqe list,
      long offset,
      MemorySegment packet,
      int at,
      int length) {
    int rights = direction == Direction.READ ? AccessMask.LOCAL_READ : AccessMask.LOCAL_WRITE;
    for (int entry = 0; length > 0; entry++) {
      long left = list.length(entry) - offset;
      if (left <= 0) {
        offset = -left;
        continue;
      }
      int part = (int) Math.min(left, length);
      long address = list.address(entry) + offset;
      if (!copy(direction, by, list.key(entry), address, rights, packet, at, part)) {
        return false;
      }
      offset = 0;
      at += part;
      length -= part;
    }
    return true;
  }

  private boolean copy(
      Direction direction,
      MemoryAccessor by,
      int key,
      long address,
      int rights,
      MemorySegment packet,
      int at,
      int length) {
    if (length == 0) {
      return true;
    }
    KeyedRegion region = find(by, key, address, length, rights);
    if (region == null || !switchTo(region.memory())) {
      return false;
    }
    long offset = region.offsetOf(address);
    try {
      if (direction == Direction.READ) {
        region.memory().read(offset, packet, at, length);
      } else if (direction == Direction.WRITE) {
        region.memory().write(offset, packet, at, length);
      } else {
        region.memory().writeLast(offset, packet, at, length);
      }
      return true;
    } catch (Memory.Fault e) {
      return failed(e);
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean switchTo(Memory memory) {
    if (recent != memory) {
      if (recent != null && recent.queue() != memory.queue() && !commit()) {
        return false;
      }
      recent = memory;
    }
    uncommitted = true;
    return true;
  }

  private @Nullable KeyedRegion find(
      MemoryAccessor by, int key, long address, long length, int rights) {
    KeyedRegion region = regions.find(by, key, address, length, rights);
    if (region == null) {
      commit(); // Nothing may stay queued behind a failure.
      absent = null;
      fault = regions.explain(by, key, address, length, rights);
    }
    return region;
  }

  /** Notes the reason, unless what was queued before fails too, and gives one of its own. */
  private boolean failed(Memory.Fault cause) {
    if (cause instanceof Memory.Gone gone && gone.isOfQueuedCopy()) {
      loseQueued(cause);
    }
    if (commit()) {
      absent = cause instanceof Memory.Absent pages ? pages : null;
      fault = "the region's memory cannot be used: " + cause.getMessage();
    }
    return false;
  }
}
