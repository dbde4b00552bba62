package io.verbena.fabric.cable;

import io.verbena.packet.header.CableHeader;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/** The packets that wait at a port, by lane. */
final class VlOutputQueues {
  private final List<ArrayDeque<LinkPacket>> lanes =
      Stream.generate(() -> new ArrayDeque<LinkPacket>(0))
          .limit(CableHeader.DATA_LANES + 1)
          .toList();
  private int occupied;
  private int dataPackets;
  private long dataBytes;

  private ArrayDeque<LinkPacket> of(int lane) {
    return lanes.get(Math.min(lane, CableHeader.DATA_LANES));
  }

  void add(LinkPacket packet) {
    of(packet.lane).addLast(packet);
    occupied |= 1 << packet.lane;
    count(packet, 1);
  }

  LinkPacket remove(int lane) {
    ArrayDeque<LinkPacket> queue = of(lane);
    LinkPacket packet = queue.removeFirst();
    occupied &= queue.isEmpty() ? ~(1 << lane) : -1;
    count(packet, -1);
    return packet;
  }

  private void count(LinkPacket packet, int sign) {
    if (packet.lane != LinkPacket.MANAGEMENT_LANE) {
      dataPackets += sign;
      dataBytes += (long) sign * packet.length;
    }
  }

  /** Drops what was queued by a time on the lanes whose bits are set, and returns how many. */
  int discard(int chosen, long time) {
    int count = 0;
    for (int left = chosen & occupied; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      ArrayDeque<LinkPacket> queue = of(lane);
      for (; !queue.isEmpty() && queue.getFirst().queuedAt <= time; count++) {
        remove(lane).release();
      }
    }
    return count;
  }

  /** A bit for each lane that has packets. */
  int occupied() {
    return occupied;
  }

  int size(int lane) {
    return of(lane).size();
  }

  int dataPackets() {
    return dataPackets;
  }

  long dataBytes() {
    return dataBytes;
  }
}
