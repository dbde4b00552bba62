package io.verbena.packet.crc;

import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Ipv4Header;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * The invariant CRC of a packet whose routing headers are all at hand, written the plain way: copy
 * the packet, set what a switch or router may change to ones, and take the CRC-32. A socket needs
 * {@link UdpIcrc} instead.
 *
 * <p>Each method takes the bytes from the encapsulation's first header (LRH, GRH or IP) to the end
 * of the ICRC. Callers check first that these hold the headers that they announce, and a BTH.
 */
public final class Icrc {

  private Icrc() {}

  public static void seal(Encapsulation encapsulation, ByteBuffer buffer, int offset, int length) {
    int icrc = compute(encapsulation, buffer, offset, length);
    buffer.putInt(offset + length - Packet.ICRC_LENGTH, Integer.reverseBytes(icrc));
  }

  public static boolean holds(
      Encapsulation encapsulation, ByteBuffer buffer, int offset, int length) {
    int stored = Integer.reverseBytes(buffer.getInt(offset + length - Packet.ICRC_LENGTH));
    return stored == compute(encapsulation, buffer, offset, length);
  }

  private static int compute(
      Encapsulation encapsulation, ByteBuffer buffer, int offset, int length) {
    // RoCE has no LRH, and counts eight bytes of ones in its place.
    int standIn = encapsulation == Encapsulation.INFINIBAND ? 0 : Lrh.LENGTH;
    byte[] covered = new byte[standIn + length - Packet.ICRC_LENGTH];
    ones(covered, 0, standIn);
    buffer.get(offset, covered, standIn, length - Packet.ICRC_LENGTH);
    int bth =
        switch (encapsulation) {
          case INFINIBAND -> maskLrh(covered);
          case ROCE_V1 -> maskGrh(covered, standIn);
          case ROCE_V2_IPV4 -> maskUdp(covered, maskIpv4(covered, standIn));
          case ROCE_V2_IPV6 -> maskUdp(covered, maskGrh(covered, standIn));
        };
    ones(covered, bth + 4, 1); // FECN, BECN and reserved bits
    CRC32 crc = new CRC32();
    crc.update(covered);
    return (int) crc.getValue();
  }

  // Each of these returns where the next header starts.

  /** A switch changes only the virtual lane; a router replaces the whole LRH. */
  private static int maskLrh(byte[] bytes) {
    if (new Lrh().wrap(ByteBuffer.wrap(bytes), 0).nextHeader() == Lrh.NEXT_GRH) {
      ones(bytes, 0, Lrh.LENGTH);
      return maskGrh(bytes, Lrh.LENGTH);
    }
    bytes[0] |= (byte) 0xF0;
    return Lrh.LENGTH;
  }

  private static int maskGrh(byte[] bytes, int at) {
    bytes[at] |= 0x0F; // traffic class and flow label
    ones(bytes, at + 1, 3);
    ones(bytes, at + 7, 1); // hop limit
    return at + Grh.LENGTH;
  }

  private static int maskIpv4(byte[] bytes, int at) {
    ones(bytes, at + 1, 1); // TOS
    ones(bytes, at + 8, 1); // TTL
    ones(bytes, at + 10, 2); // checksum
    return at + 4 * (bytes[at] & 0xF);
  }

  private static int maskUdp(byte[] bytes, int at) {
    ones(bytes, at + 6, 2); // checksum
    return at + Ipv4Header.UDP_HEADER;
  }

  private static void ones(byte[] bytes, int at, int count) {
    Arrays.fill(bytes, at, at + count, (byte) 0xFF);
  }
}
