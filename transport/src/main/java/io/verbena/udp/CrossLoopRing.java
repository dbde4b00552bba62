package io.verbena.udp;

import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.loop.EventLoop;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * A ring of bytes that carries trains to an event loop from the others. Writers take turns, and the
 * one reader is inside its engine and takes no lock.
 */
final class CrossLoopRing {
  /** Stands for the loop that a train came by, if it is known to be the reader's. */
  static final int SORTED = -1;

  /** Takes a train, whose origin {@code arrival} has been told. */
  interface Reader {
    /**
     * Takes it.
     *
     * @param via the loop whose socket it came to, or {@link #SORTED}
     * @param packed as {@link DirectPath#receive} has it, or {@link DirectPath#SEALED}
     */
    void accept(
        int via, InboundPacket arrival, int offset, int length, int packetLength, int packed);
  }

  /** As much as a socket's receive buffer, for which senders size their windows. */
  private static final int CAPACITY = 8 << 20;

  /**
   * A header has this size, and a train keeps its place within so many bytes, for the copies' sake.
   */
  private static final int CACHE_LINE = 64;

  private final InboundPacket arrival = new InboundPacket(PacketBuffer.allocate(CAPACITY));

  /** The writers' own view: the CRC moves the limit of the reader's. */
  private final ByteBuffer writer = arrival.buffer().bytes().duplicate();

  private final EventLoop reader;
  private volatile long written;
  private volatile long read;

  CrossLoopRing(EventLoop reader) {
    this.reader = reader;
  }

  /** Copies a train in. False if there is no room. */
  boolean offer(int via, InboundPacket from, int offset, int length, int packetLength, int packed) {
    int start = CACHE_LINE + offset % CACHE_LINE;
    int size = (start + length + CACHE_LINE - 1) & -CACHE_LINE;
    synchronized (this) {
      long position = written;
      int toEnd = CAPACITY - (int) (position % CAPACITY);
      int skipped = size > toEnd ? toEnd : 0;
      if (position + skipped + size - read > CAPACITY) {
        return false;
      }
      if (skipped > 0) {
        writer.putInt(CAPACITY - toEnd, skipped).putInt(CAPACITY - toEnd + 4, 0);
      }
      int at = (int) ((position + skipped) % CAPACITY);
      writer.position(at).putInt(size).putInt(length).putInt(start).putInt(packetLength);
      writer.putInt(via).putInt(packed).putInt(from.trafficClass()).putInt(from.hopLimit());
      writer
          .putInt(from.gidIndex())
          .putInt(from.sourcePort())
          .putLong(from.sourceHigh())
          .putLong(from.sourceLow());
      MemorySegment.copy(from.segment(), offset, arrival.segment(), at + start, length);
      written = position + skipped + size;
    }
    reader.wakeIfBlocked();
    return true;
  }

  /** Hands on all that had come when it was called. Returns whether anything had. */
  boolean read(Reader to) {
    ByteBuffer bytes = arrival.buffer().bytes();
    long first = read;
    long end = written;
    for (long position = first; position != end; ) {
      int at = (int) (position % CAPACITY);
      position += bytes.getInt(at);
      int length = bytes.getInt(at + 4);
      if (length > 0) {
        arrival.ipFields(bytes.getInt(at + 24), bytes.getInt(at + 28));
        arrival.origin(
            bytes.getInt(at + 32),
            bytes.getLong(at + 40),
            bytes.getLong(at + 48),
            bytes.getInt(at + 36));
        to.accept(
            bytes.getInt(at + 16),
            arrival,
            at + bytes.getInt(at + 8),
            length,
            bytes.getInt(at + 12),
            bytes.getInt(at + 20));
      }
      read = position;
    }
    return first != end;
  }

  boolean isEmpty() {
    return read == written;
  }
}
