package io.verbena.link;

import io.verbena.packet.crc.UdpIcrc;
import java.lang.foreign.MemorySegment;

/**
 * Copies and checksums many packets in one call. Where there is none, Java does the same packet by
 * packet, with {@link UdpIcrc} and {@link io.verbena.packet.crc.Vcrc}.
 */
public interface TrainKernel {
  /**
   * Copies {@code count} payloads of one MTU to packets that lie {@code stride} apart, and leaves
   * each one's share of the ICRC behind it. The caller keeps {@code from} alive.
   */
  void gather(
      MemorySegment from, long offset, PacketBuffer to, int at, int mtu, int stride, int count);

  /**
   * Writes the ICRCs of packets of one length.
   *
   * @param path has the addresses and ports; the IPv4 IDs count from 0
   * @param summed a bit for each packet that {@link #gather} has filled
   */
  void seal(PacketBuffer train, int offset, int packetLength, int count, UdpIcrc path, long summed);

  /** How many packets from the first on have the right ICRC for IDs that count from {@code id}. */
  int verify(PacketBuffer train, int offset, int packetLength, int count, UdpIcrc path, int id);

  /** The VCRC of some bytes, whose low byte goes first on the wire. */
  int vcrc(PacketBuffer packet, int offset, int length);
}
