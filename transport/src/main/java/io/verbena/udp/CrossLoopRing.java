package io.verbena.udp;

import io.verbena.engine.Engine;
import io.verbena.link.InboundPacket;
import io.verbena.link.PacketBuffer;
import io.verbena.link.RoceFraming;
import io.verbena.loop.LoopReceiver;
import io.verbena.loop.NativeTrainKernel;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.WeakHashMap;

/**
 * A ring of bytes that carries runs of packets from the first loop to another, which checks their
 * ICRCs. Each end is used inside its own engine, so there is one writer and one reader.
 */
final class CrossLoopRing implements LoopReceiver {
  /** As much as a socket's receive buffer, for which senders size their windows. */
  private static final int CAPACITY = 8 << 20;

  private static final int RUNS_PER_RECEIVE = 64;

  /** A run's length, packet length, GID index, port, IP fields and source; a length of 0 wraps. */
  private static final int HEADER = 48;

  private final InboundPacket arrival = new InboundPacket(PacketBuffer.allocate(CAPACITY));

  /** The writer's own view: the CRC moves the limit of the reader's. */
  private final ByteBuffer writer = arrival.buffer().bytes().duplicate();

  private final SocketTable table;
  private final Map<RoceSocket, RoceFraming> framings = new WeakHashMap<>();
  private Runnable wake = () -> {};
  private volatile long written;
  private volatile long read;

  CrossLoopRing(SocketTable table) {
    this.table = table;
  }

  void wakeWith(Runnable action) {
    wake = action;
  }

  private static int sizeOf(int length) {
    return HEADER + ((length + 15) & ~15);
  }

  /** Copies a run in. False if there is no room. */
  boolean offer(InboundPacket from, int offset, int length, int packetLength) {
    long position = written;
    int toEnd = CAPACITY - (int) (position % CAPACITY);
    int skipped = sizeOf(length) > toEnd ? toEnd : 0;
    if (position + skipped + sizeOf(length) - read > CAPACITY) {
      return false;
    }
    if (skipped > 0) {
      writer.putInt(CAPACITY - toEnd, 0);
    }
    int at = (int) ((position + skipped) % CAPACITY);
    writer.putInt(at, length).putInt(at + 4, packetLength).putInt(at + 8, from.gidIndex());
    writer
        .putInt(at + 12, from.sourcePort())
        .putInt(at + 16, from.trafficClass())
        .putInt(at + 20, from.hopLimit());
    writer.putLong(at + 24, from.sourceHigh()).putLong(at + 32, from.sourceLow());
    MemorySegment.copy(from.segment(), offset, arrival.segment(), at + HEADER, length);
    written = position + skipped + sizeOf(length);
    wake.run();
    return true;
  }

  @Override
  public boolean receive(Engine engine, boolean thorough) {
    ByteBuffer bytes = arrival.buffer().bytes();
    int runs = 0;
    for (long position = read; position != written && runs < RUNS_PER_RECEIVE; runs++) {
      int at = (int) (position % CAPACITY);
      int length = bytes.getInt(at);
      if (length > 0) {
        int gidIndex = bytes.getInt(at + 8);
        arrival.origin(
            gidIndex, bytes.getLong(at + 24), bytes.getLong(at + 32), bytes.getInt(at + 12));
        arrival.ipFields(bytes.getInt(at + 16), bytes.getInt(at + 20));
        framings
            .computeIfAbsent(
                table.row(gidIndex).socket,
                socket ->
                    new RoceFraming(
                        socket.address().gid(), socket.udpPort(), NativeTrainKernel.INSTANCE))
            .split(arrival, at + HEADER, length, bytes.getInt(at + 4), engine);
      }
      position += length > 0 ? sizeOf(length) : CAPACITY - at;
      read = position;
    }
    return runs > 0;
  }

  @Override
  public boolean hasPendingWork() {
    return read != written;
  }

  @Override
  public void catchUp(Engine engine) {
    while (hasPendingWork()) {
      receive(engine, true);
    }
  }
}
