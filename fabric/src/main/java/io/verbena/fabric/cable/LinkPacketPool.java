package io.verbena.fabric.cable;

import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.packet.crc.LinkCrcs;
import java.util.ArrayDeque;

/**
 * Buffers for packets in flight. It grows to the most that were ever needed, which credits bound.
 */
public final class LinkPacketPool {
  private static final int SLOT_BYTES = (LinkCrcs.MAX_LENGTH + 63) & ~63;
  private static final int SLOTS_PER_SLAB = 512;

  private final ArrayDeque<LinkPacket> free = new ArrayDeque<>();
  private int total;

  LinkPacketPool() {}

  /** A packet with no marks, whose bytes and length are the caller's to fill in. */
  public LinkPacket take() {
    if (free.isEmpty()) {
      InboundPacket slab = new InboundPacket(PacketBuffer.allocate(SLOTS_PER_SLAB * SLOT_BYTES));
      for (int slot = 0; slot < SLOTS_PER_SLAB; slot++) {
        free.addFirst(new LinkPacket(this, slab, slot * SLOT_BYTES));
      }
      total += SLOTS_PER_SLAB;
    }
    return free.removeLast().reset();
  }

  /** The last to come back is the first to go out, since the cache still has it. */
  void giveBack(LinkPacket packet) {
    free.addLast(packet);
  }

  public int inUse() {
    return total - free.size();
  }
}
