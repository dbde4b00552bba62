package io.verbena.packet.crc;

import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * Converts between the standard ICRC of a FLUSH and the one that Linux rxe writes and demands (seen
 * on 6.12). rxe takes the BTH, FETH and RETH for a payload too, so its CRC runs on over them a
 * second time, with nothing masked.
 *
 * <p>Not thread-safe.
 */
public final class RxeFlushIcrc {
  private static final Opcode FLUSH = Opcode.of(TransportService.RC, Operation.FLUSH);
  private static final int HEADERS = FLUSH.headerLength();

  public static final int LENGTH = HEADERS + Packet.ICRC_LENGTH;

  private final CRC32 crc = new CRC32();
  private final byte[] headers = new byte[HEADERS];

  /** Whether these bytes, from BTH to ICRC, are an RC FLUSH. The other methods take only those. */
  public static boolean appliesTo(ByteBuffer buffer, int offset, int length) {
    return length == LENGTH && (buffer.get(offset) & 0xFF) == FLUSH.code();
  }

  public void fromStandard(ByteBuffer buffer, int offset) {
    int carried = Crc32Arithmetic.forward(stored(buffer, offset), HEADERS);
    store(buffer, offset, carried ^ crcOfHeaders(buffer, offset));
  }

  public void toStandard(ByteBuffer buffer, int offset) {
    int carried = stored(buffer, offset) ^ crcOfHeaders(buffer, offset);
    store(buffer, offset, Crc32Arithmetic.backward(carried, HEADERS));
  }

  private int crcOfHeaders(ByteBuffer buffer, int offset) {
    buffer.get(offset, headers);
    crc.reset();
    crc.update(headers);
    return (int) crc.getValue();
  }

  private static int stored(ByteBuffer buffer, int offset) {
    return Integer.reverseBytes(buffer.getInt(offset + HEADERS));
  }

  private static void store(ByteBuffer buffer, int offset, int icrc) {
    buffer.putInt(offset + HEADERS, Integer.reverseBytes(icrc));
  }
}
