package io.verbena.packet.crc;

import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * The ICRC of a native InfiniBand packet, at the speed of a link. {@link Icrc} computes the same
 * from a copy. Each method takes the bytes from the LRH to the end of the VCRC.
 *
 * <p>Not thread-safe, and buffers must be writable.
 */
public final class LinkCrcs {
  public static final int MAX_LENGTH = Lrh.LENGTH + Grh.LENGTH + Packet.MAX_LENGTH + Vcrc.LENGTH;

  private final CRC32 crc = new CRC32();

  public void sealIcrc(ByteBuffer buffer, int offset, int length) {
    int end = offset + length - Vcrc.LENGTH - Packet.ICRC_LENGTH;
    buffer.putInt(end, icrc(buffer, offset, end));
  }

  public boolean icrcHolds(ByteBuffer buffer, int offset, int length) {
    int end = offset + length - Vcrc.LENGTH - Packet.ICRC_LENGTH;
    return buffer.getInt(end) == icrc(buffer, offset, end);
  }

  /** Sets the variant fields to ones for the length of one CRC call. */
  private int icrc(ByteBuffer buffer, int offset, int end) {
    long lrh = buffer.getLong(offset);
    long grh = buffer.getLong(offset + Lrh.LENGTH);
    boolean global = (buffer.get(offset + 1) & 3) == Lrh.NEXT_GRH;
    int variant = offset + Lrh.LENGTH + (global ? Grh.LENGTH : 0) + 4;
    byte congestion = buffer.get(variant);
    buffer.putLong(offset, global ? -1 : lrh | 0xFL << 60);
    buffer.putLong(offset + Lrh.LENGTH, global ? grh | 0x0FFF_FFFF_0000_00FFL : grh);
    buffer.put(variant, (byte) -1);
    crc.reset();
    crc.update(buffer.limit(end).position(offset));
    buffer.clear().putLong(offset, lrh).putLong(offset + Lrh.LENGTH, grh).put(variant, congestion);
    return Integer.reverseBytes((int) crc.getValue());
  }
}
