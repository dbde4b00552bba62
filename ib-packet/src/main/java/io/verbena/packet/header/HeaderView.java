package io.verbena.packet.header;

import java.nio.ByteBuffer;

/**
 * A view of one header. A view holds no data, so one instance serves every packet. Callers check
 * the packet's length first; the buffer must be big-endian.
 */
abstract class HeaderView<V extends HeaderView<V>> {
  private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

  private ByteBuffer buffer = NOTHING;
  private int offset;

  /** Moves this view to the header at {@code offset}. */
  @SuppressWarnings({"unchecked", "ReferenceEquality"}) // Each subclass names itself as V.
  public final V wrap(ByteBuffer buffer, int offset) {
    // The buffer rarely changes, and storing a reference costs a GC barrier.
    if (this.buffer != buffer) {
      this.buffer = buffer;
    }
    this.offset = offset;
    return (V) this;
  }

  final int u8(int at) {
    return buffer.get(offset + at) & 0xFF;
  }

  final int u16(int at) {
    return buffer.getShort(offset + at) & 0xFFFF;
  }

  /** The low three bytes of the word at {@code at}. */
  final int low24(int at) {
    return i32(at) & 0xFFFFFF;
  }

  final int i32(int at) {
    return buffer.getInt(offset + at);
  }

  final long i64(int at) {
    return buffer.getLong(offset + at);
  }

  final void put32(int at, int value) {
    buffer.putInt(offset + at, value);
  }

  final void put64(int at, long value) {
    buffer.putLong(offset + at, value);
  }
}
