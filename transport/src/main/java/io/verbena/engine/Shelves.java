package io.verbena.engine;

import io.verbena.link.Arrival;
import io.verbena.link.PacketBuffer;
import io.verbena.packet.header.Packet;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * An engine's room for packets that came before their turn. It grows on demand up to a bound, and
 * is lent to queue pairs only while they have such packets.
 */
public final class Shelves {
  /** The places of one shelf, and also the packets of all shelves together. */
  public static final int PACKETS = 8192;

  private static final int SHELVES = 256;

  private final ArrayDeque<@Nullable Arrival[]> freeShelves = new ArrayDeque<>();
  private final ArrayDeque<Arrival> freePackets = new ArrayDeque<>();
  private int shelves;
  private int packets;

  Shelves() {}

  /** An empty shelf, or null if all are in use. */
  public @Nullable Arrival @Nullable [] takeShelf() {
    if (freeShelves.isEmpty() && shelves < SHELVES) {
      shelves++;
      return new Arrival[PACKETS];
    }
    return freeShelves.pollLast();
  }

  /** A copy of a packet, or null if there is no room. */
  public @Nullable Arrival copy(Arrival original) {
    Arrival copy = freePackets.pollLast();
    if (copy == null) {
      if (packets == PACKETS) {
        return null;
      }
      packets++;
      copy = new Arrival(PacketBuffer.allocate(Packet.MAX_LENGTH));
    }
    copy.copyOf(original);
    return copy;
  }

  public void giveBack(@Nullable Arrival[] emptyShelf) {
    freeShelves.addLast(emptyShelf);
  }

  public void giveBack(Arrival copy) {
    freePackets.addLast(copy);
  }
}
