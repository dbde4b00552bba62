package io.verbena.rc;

import io.verbena.engine.ReorderBufferPool;
import io.verbena.link.InboundPacket;
import org.jspecify.annotations.Nullable;

/** Copies of the requests, or of the responses, that came before their turn. */
final class ReorderBuffer {
  private static final int MASK = ReorderBufferPool.PACKETS - 1;

  private final ReorderBufferPool reorderBuffers;
  private @Nullable InboundPacket @Nullable [] slots;
  private int count;

  // All that are held lie from start to before end.
  private long start;
  private long end;

  ReorderBuffer(ReorderBufferPool reorderBuffers) {
    this.reorderBuffers = reorderBuffers;
  }

  /** How far beyond the PSN that is awaited a packet may be: what one REPORT can describe. */
  static int reach(int mtu) {
    return Byte.SIZE * (Math.min(mtu, 1024) - 64);
  }

  boolean isEmpty() {
    return count == 0;
  }

  /** One past the highest PSN that is held, or 0. */
  long end() {
    return count == 0 ? 0 : end;
  }

  @Nullable InboundPacket get(long psn) {
    return slots == null || psn < start || psn >= end ? null : slots[(int) psn & MASK];
  }

  /** Keeps a packet, unless it has it already. False if there is no room. */
  boolean put(long psn, InboundPacket inbound) {
    if (get(psn) != null) {
      return true;
    }
    if (slots == null) {
      slots = reorderBuffers.takeBuffer();
      start = psn;
      end = psn;
    }
    boolean fits = Math.max(end, psn + 1) - Math.min(start, psn) <= ReorderBufferPool.PACKETS;
    InboundPacket copy = slots != null && fits ? reorderBuffers.copy(inbound) : null;
    if (slots == null || copy == null) {
      dropBefore(start);
      return false;
    }
    slots[(int) psn & MASK] = copy;
    count++;
    start = Math.min(start, psn);
    end = Math.max(end, psn + 1);
    return true;
  }

  /** Lets go of packets. Copies out of them must have been committed. */
  void dropBefore(long psn) {
    if (slots == null) {
      return;
    }
    for (; start < psn && count > 0; start++) {
      InboundPacket copy = slots[(int) start & MASK];
      if (copy != null) {
        slots[(int) start & MASK] = null;
        reorderBuffers.giveBack(copy);
        count--;
      }
    }
    if (count == 0) {
      reorderBuffers.giveBack(slots);
      slots = null;
    }
  }

  void clear() {
    dropBefore(end);
  }
}
