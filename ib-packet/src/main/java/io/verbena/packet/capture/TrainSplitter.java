package io.verbena.packet.capture;

import io.verbena.packet.crc.Icrc;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.Psn;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * Splits trains. A capture on a host sees a datagram before UDP GSO has cut it up, or after GRO has
 * joined it, and is not told the size of its packets. That size is the first at which a BTH follows
 * that continues the first, or at which the first packet's ICRC holds.
 */
public final class TrainSplitter {
  private TrainSplitter() {}

  /**
   * The frames that the wire carried: this one, unless it is a train. Those of which the capture
   * kept nothing are left out.
   */
  public static List<CapturedFrame> split(CapturedFrame frame, IntPredicate udpPorts) {
    UdpDatagram datagram = UdpDatagram.in(frame);
    int size = datagram == null || !datagram.isOn(udpPorts) ? 0 : packetLength(datagram);
    if (datagram == null || size == 0) {
      return List.of(frame);
    }
    List<CapturedFrame> frames = new ArrayList<>();
    int kept = Math.min(datagram.end(), frame.bytes().limit());
    for (int at = datagram.start(); at < kept; at += size) {
      frames.add(datagram.segment(at, Math.min(at + size, datagram.end()), frames.size()));
    }
    return frames;
  }

  /** The length of each packet, or 0 if the datagram is not a train. */
  private static int packetLength(UdpDatagram datagram) {
    ByteBuffer bytes = datagram.frame().bytes();
    int start = datagram.start();
    int length = datagram.end() - start;
    int kept = Math.min(length, bytes.limit() - start);
    if (kept < 2 * Packet.MIN_LENGTH
        || datagram.isFragment()
        || (length <= Packet.MAX_LENGTH
            && kept == length
            && icrcHolds(datagram, datagram.frame()))) {
      return 0;
    }
    Bth first = new Bth().wrap(bytes, start);
    Bth second = new Bth();
    int continued = 0;
    int most = Math.min(Packet.MAX_LENGTH, kept - Bth.LENGTH);
    for (int size = Packet.MIN_LENGTH; size <= most; size += 4) {
      second.wrap(bytes, start + size);
      // Two queue pairs may be in different partitions, but no P_Key is 0.
      if (second.version() != 0 || second.pkey() == 0 || Opcode.of(second.opcode()) == null) {
        continue;
      }
      if (icrcHolds(datagram, datagram.segment(start, start + size, 0))) {
        return size;
      }
      if (continued == 0
          && second.destinationQp() == first.destinationQp()
          && second.psn() == Psn.add(first.psn(), 1)) {
        continued = size;
      }
    }
    return continued;
  }

  private static boolean icrcHolds(UdpDatagram train, CapturedFrame frame) {
    int end = Math.min(train.end(), frame.bytes().limit());
    Encapsulation encapsulation =
        train.isIpv4() ? Encapsulation.ROCE_V2_IPV4 : Encapsulation.ROCE_V2_IPV6;
    return Icrc.holds(encapsulation, frame.bytes(), train.ip(), end - train.ip());
  }
}
