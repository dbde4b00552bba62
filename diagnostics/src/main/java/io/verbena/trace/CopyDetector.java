package io.verbena.trace;

import static io.verbena.packet.capture.SightedFrame.mix;

import io.verbena.packet.capture.DecodedFrame;
import io.verbena.packet.header.AethSyndrome;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Encapsulation;
import io.verbena.packet.header.Operation;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Tells a copy, which a capture has from another point of a packet's way, from a retransmission. A
 * packet was sent as often as the one point that saw it most. That needs no clocks to agree, and no
 * order between the points.
 *
 * <p>Some files do not tell their points apart, such as a merge of two ends on one subnet. There a
 * survey of the file's start finds how often each sending appears.
 */
final class CopyDetector {
  /** How many packets are remembered. */
  static final int WINDOW = 1 << 17;

  private static final int MAX_POINTS = 16;

  /** Packets that all appear more often than this are being retried in vain. */
  private static final int MAX_SIGHTINGS = 4;

  /** With this many witnesses, those that one end's capture missed are outvoted. */
  private static final int QUORUM = 64;

  /** No ACK timeout in use is shorter, so a quicker repeat needs a prompt from the peer. */
  private static final long ECHO_NANOS = 500_000;

  /** The start of a datagram's payload, which holds a MAD's transaction ID. */
  private static final int DATAGRAM_PREFIX = 24;

  /** The place in the BTH of the congestion marks, which switches may set. */
  private static final int VARIANT_BYTE = 4;

  /** How often each point has seen one packet. */
  private static final class Sightings {
    final long hosts;
    final boolean isWitness;

    /** Each point, followed by its count. */
    int[] counts = {};

    int sendings;
    long serial;
    long nanos;

    Sightings(long hosts, boolean isWitness) {
      this.hosts = hosts;
      this.isWitness = isWitness;
    }

    int countAt(int point) {
      int at = 0;
      while (at < counts.length && counts[at] != point) {
        at += 2;
      }
      if (at == 2 * MAX_POINTS) {
        return 1;
      }
      if (at == counts.length) {
        counts = Arrays.copyOf(counts, at + 2);
        counts[at] = point;
      }
      return ++counts[at + 1];
    }
  }

  private final LinkedHashMap<Long, Sightings> packets = new LinkedHashMap<>();

  /** The serial number of the latest sending in each direction between two hosts. */
  private final LinkedHashMap<PacketAddresses, Long> latest = new LinkedHashMap<>();

  /** For pairs of hosts, how often one point sees each sending. */
  private final Map<Long, Integer> sightingsPerSending;

  private long serial;

  CopyDetector(Map<Long, Integer> sightingsPerSending) {
    this.sightingsPerSending = sightingsPerSending;
  }

  boolean isCopy(TracedPacket traced, long point) {
    if (traced.bth() == null) {
      return false;
    }
    PacketAddresses ends = traced.ends();
    long source = hash(ends.source());
    long destination = hash(ends.destination());
    Sightings seen =
        packets.computeIfAbsent(
            identity(traced, mix(source, destination)),
            _ -> new Sightings(source + destination, isWitness(traced)));
    if (packets.size() > WINDOW) {
      packets.pollFirstEntry();
    }
    int count = seen.countAt(Long.hashCode(point));
    int sendings = Math.ceilDiv(count, sightingsPerSending.getOrDefault(seen.hosts, 1));
    if (sendings <= seen.sendings) {
      return true;
    }
    seen.sendings = sendings;
    Instant time = traced.time();
    long nanos = time.getEpochSecond() * 1_000_000_000 + time.getNano();
    if (sendings > 1 && (isOf(traced, TransportService.UC) || isEcho(traced, seen, nanos))) {
      return true;
    }
    seen.nanos = nanos;
    seen.serial = ++serial;
    latest.putLast(ends, serial);
    if (latest.size() > WINDOW / 8) {
      latest.pollFirstEntry();
    }
    return false;
  }

  /** Each duplicate request draws the same ACK, and all CNPs are alike, so neither is an echo. */
  private boolean isEcho(TracedPacket traced, Sightings seen, long nanos) {
    Packet packet = traced.packet();
    return packet != null
        && !isOf(traced, TransportService.CNP)
        && !(packet.operation() == Operation.ACKNOWLEDGE && isWitness(traced))
        && Math.abs(nanos - seen.nanos) < ECHO_NANOS
        && latest.getOrDefault(traced.ends().reversed(), 0L) < seen.serial;
  }

  /** What this detector, which was told nothing, has found for another to start with. */
  Map<Long, Integer> survey() {
    Map<Long, Integer> found = new HashMap<>();
    packets.values().stream()
        .collect(Collectors.groupingBy(seen -> seen.hosts))
        .forEach((hosts, seen) -> found.put(hosts, sightingsPerSending(seen)));
    found.values().removeIf(count -> count == 1 || count > MAX_SIGHTINGS);
    return found;
  }

  private static int sightingsPerSending(List<Sightings> all) {
    int[] witnesses = sortedCounts(all.stream().filter(seen -> seen.isWitness).toList());
    if (witnesses.length < 2) {
      return 1;
    }
    int usual = witnesses[witnesses.length < QUORUM ? 0 : witnesses.length / 2];
    return Math.min(usual, sortedCounts(all)[all.size() / 2]);
  }

  private static int[] sortedCounts(List<Sightings> packets) {
    return packets.stream().mapToInt(seen -> seen.sendings).sorted().toArray();
  }

  /** A witness is a response that ends a message well. Even under loss, most are sent once. */
  private static boolean isWitness(TracedPacket traced) {
    Packet packet = traced.packet();
    return packet != null
        && packet.operation().kind().isResponse()
        && packet.operation().endsMessage()
        && (packet.operation() != Operation.ACKNOWLEDGE
            || AethSyndrome.kind(packet.aeth().syndrome()) == AethSyndrome.ACK);
  }

  private static boolean isOf(TracedPacket traced, TransportService service) {
    Packet packet = traced.packet();
    return packet != null && packet.opcode().service() == service;
  }

  /** A hash of what no hop changes, and no snap length hides. Damage on the way is news. */
  private static long identity(TracedPacket traced, long ends) {
    ByteBuffer bytes = traced.frame().bytes();
    long hash = mix(ends, Boolean.FALSE.equals(traced.icrcHolds()) ? 1 : 0);
    if (traced.decoded() instanceof DecodedFrame.Transport whole && !whole.vcrcHolds()) {
      hash = mix(hash, 1);
    }
    if (traced.decoded().encapsulation() == Encapsulation.ROCE_V2_IPV4) {
      // The ICRC covers the IPv4 ID, and many senders give a retransmission a new one.
      hash = mix(hash, bytes.getShort(traced.decoded().routeOffset() + 4));
    }
    Packet packet = traced.packet();
    int length = packet == null ? Bth.LENGTH : packet.opcode().headerLength();
    if (packet != null && isOf(traced, TransportService.UD)) {
      length += Math.min(DATAGRAM_PREFIX, packet.payloadLength());
    }
    int bth = traced.decoded().bthOffset();
    for (int at = 0; at < Math.min(length, bytes.limit() - bth); at++) {
      hash = mix(hash, at == VARIANT_BYTE ? 0 : bytes.get(bth + at));
    }
    return hash;
  }

  private static long hash(String address) {
    long hash = 0;
    for (int at = 0; at < address.length(); at++) {
      hash = mix(hash, address.charAt(at));
    }
    return hash;
  }
}
