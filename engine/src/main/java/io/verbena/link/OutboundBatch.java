package io.verbena.link;

import static io.verbena.link.PacketBuffer.CACHE_LINE;
import static java.util.Objects.requireNonNull;

import io.verbena.packet.header.Opcode;
import io.verbena.packet.header.Packet;
import io.verbena.packet.header.TransportService;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The packets of one system call, laid out as trains. A train is a run of packets on one route,
 * equal in size but for a shorter last one, which the kernel cuts apart (UDP GSO).
 *
 * <p>On the direct path, a run of MIDDLE packets is a train of its own that is packed: it has one
 * header, and then all the payloads in one piece.
 */
public final class OutboundBatch {
  public static final int MAX_TRAINS = 64;
  public static final int MAX_PACKETS_PER_TRAIN = 64;

  /** What one UDP datagram can hold, on IPv6 as on IPv4. */
  public static final int MAX_TRAIN_BYTES = 65_487;

  /** Four 64 KiB messages with their headers; small enough to stay in a core's own cache. */
  private static final int CAPACITY = 272 * 1024;

  private final PacketBuffer buffer = PacketBuffer.allocate(CAPACITY);
  private final Packet packet = new Packet();
  private final @Nullable Route[] routes = new Route[MAX_TRAINS];
  private final int[] offsets = new int[MAX_TRAINS];
  private final int[] lengths = new int[MAX_TRAINS];
  private final int[] packetLengths = new int[MAX_TRAINS];

  /** How many packets each packed train stands for, and 0 for any other. */
  private final int[] packed = new int[MAX_TRAINS];

  /** For each train, a bit for each packet that {@link TrainKernel#gather} has filled. */
  private final long[] summed = new long[MAX_TRAINS];

  private boolean packsRuns;
  private int packetsPerTrain = MAX_PACKETS_PER_TRAIN;
  private int trains;
  private int sent;
  private int position;

  /** Where the last train has to end; at {@code position} if it can take no more. */
  private int trainLimit;

  /** Says how many packets a later train may have. */
  public void limitTrains(int packets) {
    packetsPerTrain = packets;
  }

  /** Says whether runs on the direct path are packed. The batch has to be empty. */
  public void packRuns(boolean on) {
    packsRuns = on;
  }

  public boolean packsRuns() {
    return packsRuns;
  }

  /** Whether a sender's turn could add a whole train. Less would only cut its messages apart. */
  public boolean hasRoomForTurn() {
    return hasRoom() && position <= CAPACITY - MAX_TRAIN_BYTES;
  }

  /** Whether one more packet, of any size, can be added. */
  public boolean hasRoom() {
    return trains < MAX_TRAINS && position <= CAPACITY - Packet.MAX_LENGTH - 2 * CACHE_LINE;
  }

  /** Adds a packet and writes its BTH. The view is valid until the next call. */
  public Packet add(
      Route route, Opcode opcode, int payload, int flags, int pkey, int destinationQp, int psn) {
    int length = Packet.length(opcode, payload);
    int last = trains - 1;
    // An XRC responder takes no runs.
    boolean packs =
        packsRuns
            && route.isDirect()
            && opcode.operation().isMiddle()
            && opcode.service() != TransportService.XRC;
    if (packs
        || position + length > trainLimit
        || length > packetLengths[last]
        || !route.sameAs(route(last))) {
      last = trains++;
      // The CRC is fastest on aligned packets, and Linux's copy on aligned payloads.
      int unaligned = route.isDirect() ? opcode.headerLength() : 0;
      position = ((position + unaligned + CACHE_LINE - 1) & -CACHE_LINE) - unaligned;
      packed[last] = packs ? 1 : 0;
      summed[last] = 0;
      routes[last] = route;
      offsets[last] = position;
      packetLengths[last] = length;
      trainLimit =
          position
              + Math.min(MAX_TRAIN_BYTES, (route.takesTrains() ? packetsPerTrain : 1) * length);
    }
    packet.start(buffer.bytes(), position, opcode, payload, flags, pkey, destinationQp, psn);
    position += length;
    lengths[last] = position - offsets[last];
    if (packs || length < packetLengths[last]) {
      trainLimit = position;
    }
    return packet;
  }

  /**
   * Adds up to {@code most} packets like the last, which is a MIDDLE one, with the PSNs that
   * follow. Returns how many its train had room for.
   */
  public int repeat(int most) {
    int last = trains - 1;
    int length = stride();
    int count;
    if (isPacked(last)) {
      count = Math.min(most, (CAPACITY - position) / length);
      packed[last] += count;
      trainLimit += count * length;
    } else {
      count = Math.min(most, (Math.min(trainLimit, CAPACITY) - position) / length);
      packet.repeat(count);
    }
    position += count * length;
    lengths[last] = position - offsets[last];
    return count;
  }

  /** How far apart the payloads lie of the packet that was added last and its repeats. */
  public int stride() {
    return isPacked(trains - 1) ? packet.payloadLength() : packet.length();
  }

  /** Where the last header starts. */
  public int lastHeader() {
    return isPacked(trains - 1) ? packet.offset() : position - packet.length();
  }

  /** Notes that {@link TrainKernel#gather} fills the last {@code count} packets. */
  public void markSummed(int count) {
    summed[trains - 1] |= (-1L >>> (Long.SIZE - count)) << (packets(trains - 1) - count);
  }

  /** Returns a train's marks, once: sealing overwrites what they speak of. */
  long takeSummed(int train) {
    long marks = summed[train];
    summed[train] = 0;
    return marks;
  }

  public boolean isPacked(int train) {
    return packed[train] > 0;
  }

  /**
   * If there is only one packet, the next starts a new train. The kernel passes a plain datagram on
   * sooner.
   */
  public void keepLonePacketApart() {
    if (trains == 1 && lengths[0] == packetLengths[0]) {
      trainLimit = position;
    }
  }

  /** The next packet starts a new train. */
  public void closeTrain() {
    trainLimit = position;
  }

  /** The end of the last packet: a mark for {@link #rewind}. */
  public int position() {
    return position;
  }

  /** Takes back the packets that were added after a mark. */
  public void rewind(int mark) {
    while (trains > 0 && offsets[trains - 1] >= mark) {
      trains--;
    }
    if (trains > 0) {
      lengths[trains - 1] = Math.min(lengths[trains - 1], mark - offsets[trains - 1]);
    }
    position = mark;
    trainLimit = mark;
  }

  public PacketBuffer buffer() {
    return buffer;
  }

  public MemorySegment segment() {
    return buffer.segment();
  }

  public boolean isEmpty() {
    return trains == 0;
  }

  /** The first train that the link has yet to take. */
  public int firstTrain() {
    return sent;
  }

  /** One past the last train. */
  public int endTrain() {
    return trains;
  }

  /** The link is done with {@code count} more trains. With the last, the buffer is free again. */
  public void taken(int count) {
    sent += count;
    if (sent == trains) {
      sent = 0;
      rewind(0);
    }
  }

  public Route route(int train) {
    return requireNonNull(routes[train]);
  }

  public int offset(int train) {
    return offsets[train];
  }

  /** The bytes of a train as the wire has them. */
  public int length(int train) {
    return isPacked(train) ? packed[train] * packetLengths[train] : lengths[train];
  }

  /** The bytes of a train in the buffer, which are fewer if it is packed. */
  public int storedLength(int train) {
    return lengths[train];
  }

  /** The length of each packet of a train, but perhaps the last. */
  public int packetLength(int train) {
    return packetLengths[train];
  }

  public int packets(int train) {
    return Math.ceilDiv(length(train), packetLengths[train]);
  }
}
