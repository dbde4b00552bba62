package io.verbena.engine;

import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.packet.header.Packet;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * An engine's room for packets that arrived out of order. It grows on demand up to a bound, and is
 * lent to queue pairs only while they have such packets.
 */
public final class ReorderBufferPool {
  /** The slots of one reorder buffer, and also the most packets in all buffers together. */
  public static final int PACKETS = 8192;

  private static final int BUFFERS = 256;

  private final ArrayDeque<@Nullable InboundPacket[]> freeBuffers = new ArrayDeque<>();
  private final ArrayDeque<InboundPacket> freePackets = new ArrayDeque<>();
  private int buffers;
  private int packets;

  ReorderBufferPool() {}

  /** An empty reorder buffer, or null if all are in use. */
  public @Nullable InboundPacket @Nullable [] takeBuffer() {
    if (freeBuffers.isEmpty() && buffers < BUFFERS) {
      buffers++;
      return new InboundPacket[PACKETS];
    }
    return freeBuffers.pollLast();
  }

  /** A copy of a packet, or null if there is no room. */
  public @Nullable InboundPacket copy(InboundPacket original) {
    InboundPacket copy = freePackets.pollLast();
    if (copy == null) {
      if (packets == PACKETS) {
        return null;
      }
      packets++;
      copy = new InboundPacket(PacketBuffer.allocate(Packet.MAX_LENGTH));
    }
    copy.copyOf(original);
    return copy;
  }

  public void giveBack(@Nullable InboundPacket[] emptyBuffer) {
    freeBuffers.addLast(emptyBuffer);
  }

  public void giveBack(InboundPacket copy) {
    freePackets.addLast(copy);
  }
}
