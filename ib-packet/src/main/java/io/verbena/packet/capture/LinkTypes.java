package io.verbena.packet.capture;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The link types of pcap and pcapng. Those that stand in for Ethernet get an Ethernet header with
 * no addresses, so that all that follows knows two links.
 */
final class LinkTypes {
  static final int ETHERNET = 1;
  static final int ERF = 197;

  private static final int BSD_LOOPBACK = 0;
  private static final int RAW_IP = 101;
  private static final int LINUX_COOKED = 113;
  private static final int RAW_IPV4 = 228;
  private static final int RAW_IPV6 = 229;
  private static final int INFINIBAND = 247;
  private static final int LINUX_COOKED_2 = 276;

  /** A header in Ethernet's place, and where it has the EtherType, if it has one. */
  private record StandIn(int length, int typeAt) {}

  private static final int BY_IP_VERSION = -1;
  private static final Map<Integer, StandIn> STAND_INS =
      Map.of(
          LINUX_COOKED, new StandIn(16, 14),
          LINUX_COOKED_2, new StandIn(20, 0),
          BSD_LOOPBACK, new StandIn(4, BY_IP_VERSION),
          RAW_IP, new StandIn(0, BY_IP_VERSION),
          RAW_IPV4, new StandIn(0, BY_IP_VERSION),
          RAW_IPV6, new StandIn(0, BY_IP_VERSION));

  private LinkTypes() {}

  static boolean isKnown(int type) {
    return type == ETHERNET || type == ERF || type == INFINIBAND || STAND_INS.containsKey(type);
  }

  /** What a record's own header says of the interface and the direction; 0 if nothing. */
  static long point(int type, ByteBuffer bytes) {
    if (bytes.limit() < EthernetHeaders.HEADER) {
      return 0;
    }
    return switch (type) {
      case LINUX_COOKED -> bytes.getInt(0);
      case LINUX_COOKED_2 -> SightedFrame.mix(bytes.getInt(4), bytes.get(10));
      case ERF -> bytes.get(9) & 0x3;
      default -> 0;
    };
  }

  /** The frame in a record, or null if it is an ERF record that ends inside its own headers. */
  static @Nullable CapturedFrame unwrap(
      int type, long number, Instant time, ByteBuffer bytes, long wireLength) {
    if (type == ERF) {
      return ErfFormat.unwrap(number, bytes);
    }
    StandIn header = STAND_INS.get(type);
    if (header == null || bytes.limit() <= header.length) {
      CapturedFrame.Link link =
          switch (type) {
            case ETHERNET -> CapturedFrame.Link.ETHERNET;
            case INFINIBAND -> CapturedFrame.Link.INFINIBAND;
            default -> CapturedFrame.Link.OTHER;
          };
      return new CapturedFrame(number, time, link, bytes, wireLength);
    }
    int ip =
        bytes.get(header.length) >> 4 == 4 ? EthernetHeaders.TYPE_IPV4 : EthernetHeaders.TYPE_IPV6;
    short etherType = header.typeAt == BY_IP_VERSION ? (short) ip : bytes.getShort(header.typeAt);
    int growth = EthernetHeaders.HEADER - header.length;
    ByteBuffer ethernet =
        ByteBuffer.allocate(bytes.limit() + growth)
            .putShort(EthernetHeaders.TYPE_AT, etherType)
            .put(EthernetHeaders.HEADER, bytes, header.length, bytes.limit() - header.length);
    return new CapturedFrame(
        number, time, CapturedFrame.Link.ETHERNET, ethernet, wireLength + growth);
  }
}
