package io.verbena.nic.mlx5;

import io.verbena.nic.prm.Mlx5Segments;
import io.verbena.nic.prm.Mlx5Segments.AddressSegment;
import io.verbena.nic.prm.Mlx5Segments.ControlSegment;
import io.verbena.nic.prm.Mlx5Segments.DataSegment;
import io.verbena.nic.prm.WqeOpcode;
import io.verbena.verbs.SendRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * Builds the work request of a masked atomic, for {@code mlx5dv_wr_raw_wqe}. It is segments of 16
 * bytes: control, remote address, operands, and where the old value goes.
 *
 * <p>The operands are swap, compare, swap mask and compare mask; or add and field boundaries. Each
 * is a word of 4 or 8 bytes. A value of 1 or 2 bytes is a field of its word, on a little-endian
 * peer.
 */
public final class MaskedWqe {
  private static final int SEGMENT = Mlx5Segments.SEGMENT_BYTES;
  private static final int OPERANDS = 2 * SEGMENT;

  private final MemorySegment bytes = Arena.ofAuto().allocate(5 * SEGMENT, SEGMENT);
  private final ByteBuffer buffer = bytes.asByteBuffer();

  static int wordBytes(int width) {
    return Math.max(width, Integer.BYTES);
  }

  static int shiftOf(long remoteAddress, int width) {
    return width < Integer.BYTES ? Byte.SIZE * (int) (remoteAddress & 3) : 0;
  }

  static long ones(int width) {
    return -1L >>> (Long.SIZE - Byte.SIZE * width);
  }

  /**
   * Returns the address of the work request, which is valid until the next call.
   *
   * @param flags the control segment's fence and completion bits
   * @param result the address, under {@code lkey}, of room for the old word
   */
  public long build(SendRequest request, int queuePair, int flags, long result, int lkey) {
    boolean add = request.kind() == SendRequest.Kind.MASKED_FETCH_AND_ADD;
    int word = wordBytes(request.width());
    long ones = ones(request.width());
    bytes.fill((byte) 0);
    buffer.position(OPERANDS);
    putOperand(request, request.swapOrAdd());
    if (add) {
      // The top bit is a boundary too, or a narrow value would carry into its neighbour.
      putOperand(request, request.swapOrBoundaryMask() | (ones ^ ones >>> 1));
    } else {
      putOperand(request, request.compare());
      putOperand(request, request.swapOrBoundaryMask());
      putOperand(request, request.compareMask());
    }
    int dataSegment = Math.ceilDiv(buffer.position(), SEGMENT);

    long control = bytes.address();
    WqeOpcode opcode = add ? WqeOpcode.ATOMIC_MASKED_FA : WqeOpcode.ATOMIC_MASKED_CS;
    ControlSegment.OPMOD_IDX_OPCODE.setBigEndian(
        control, WqeOpcode.opmodOf(word) << 24 | opcode.code());
    ControlSegment.QPN_DS.setBigEndian(control, queuePair << 8 | (dataSegment + 1));
    ControlSegment.FM_CE_SE.set(control, flags);
    AddressSegment.RADDR.setBigEndian(control + SEGMENT, request.remoteAddress() & -word);
    AddressSegment.RKEY.setBigEndian(control + SEGMENT, request.rkey());
    long data = control + (long) dataSegment * SEGMENT;
    DataSegment.BYTE_COUNT.setBigEndian(data, word);
    DataSegment.LKEY.setBigEndian(data, lkey);
    DataSegment.ADDR.setBigEndian(data, result);
    return control;
  }

  private void putOperand(SendRequest request, long value) {
    int width = request.width();
    if (width == Long.BYTES) {
      buffer.putLong(value);
    } else {
      buffer.putInt((int) (value & ones(width)) << shiftOf(request.remoteAddress(), width));
    }
  }
}
