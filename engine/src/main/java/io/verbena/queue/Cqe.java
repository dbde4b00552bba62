package io.verbena.queue;

import static java.util.Objects.requireNonNull;

import io.verbena.link.InboundPacket;
import io.verbena.packet.header.ExtendedHeader;
import io.verbena.packet.header.Ipv4Mapped;
import io.verbena.packet.header.Packet;
import io.verbena.spi.VerbsErrors;
import io.verbena.verbs.AddressVector;
import io.verbena.verbs.CompletionStatus;
import io.verbena.verbs.DeviceOptions;
import io.verbena.verbs.Gid;
import io.verbena.verbs.WorkCompletion;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A completion queue entry. */
public final class Cqe implements WorkCompletion {
  private long id;
  private Kind kind = Kind.SEND;
  private long length;
  private int queuePairNumber;
  private long timestamp;
  private @Nullable AtomicInteger place;
  private CompletionStatus status = CompletionStatus.SUCCESS;
  private String explanation = "";

  // What a received message said. It has an immediate or an invalidated key, never both.
  private boolean hasImmediate;
  private boolean hasInvalidatedKey;
  private int immediateOrKey;
  private boolean solicited;
  private boolean fromCard;
  private boolean global;

  private boolean sentImmediate;

  // Where a datagram came from. The reply port is 0 for anything else.
  private int sourceQueuePair;
  private long sourceHigh;
  private long sourceLow;
  private int replyPort;
  private int gidIndex;
  private int trafficClass;
  private char sourceLid;
  private byte serviceLevel;
  private byte pathBits;

  /** Starts a successful completion. */
  public Cqe set(long id, Kind kind, long length, int queuePairNumber, long timestamp) {
    this.id = id;
    this.kind = kind;
    this.length = length;
    this.queuePairNumber = queuePairNumber;
    this.timestamp = timestamp;
    hasImmediate = false;
    hasInvalidatedKey = false;
    solicited = false;
    fromCard = false;
    global = false;
    sentImmediate = false;
    sourceQueuePair = 0;
    replyPort = 0;
    return withStatus(CompletionStatus.SUCCESS, "");
  }

  /** Says whose place in a work queue this completion holds. */
  public Cqe holding(UnpolledSlots queue) {
    place = queue.counter();
    return this;
  }

  /** Frees that place. Called once, on one of the copies. */
  public void release() {
    requireNonNull(place).decrementAndGet();
  }

  public Cqe withStatus(CompletionStatus status, String explanation) {
    this.status = status;
    this.explanation = explanation;
    return this;
  }

  /** Says whether the request that completed sent an immediate. */
  public Cqe withSentImmediate(boolean sent) {
    sentImmediate = sent;
    return this;
  }

  /** Adds what the last packet of a received message says. */
  public Cqe withEndOf(InboundPacket arrival) {
    Packet last = arrival.packet();
    hasImmediate = last.opcode().has(ExtendedHeader.IMM_DT);
    hasInvalidatedKey = last.opcode().has(ExtendedHeader.IETH);
    immediateOrKey =
        hasImmediate ? last.immDt().data() : hasInvalidatedKey ? last.ieth().rkey() : 0;
    solicited = last.bth().solicited();
    global = arrival.isGlobal();
    if (last.opcode().has(ExtendedHeader.DETH)) {
      sourceQueuePair = last.deth().sourceQp();
      sourceHigh = arrival.sourceHigh();
      sourceLow = arrival.sourceLow();
      gidIndex = arrival.gidIndex();
      trafficClass = arrival.trafficClass();
      replyPort = arrival.replyPort();
      sourceLid = (char) arrival.sourceLid();
      serviceLevel = (byte) arrival.serviceLevel();
      pathBits = (byte) arrival.pathBits();
    }
    return this;
  }

  /** Adds what a card says of a received message, which is not whether it was solicited. */
  public void withCardsMessage(boolean immediate, boolean invalidated, int value) {
    hasImmediate = immediate;
    hasInvalidatedKey = invalidated;
    immediateOrKey = value;
    fromCard = true;
  }

  /** Adds what a card says of a datagram. A global one has no reply path until it has its GRH. */
  public void withLink(int queuePair, int lid, int level, int bits, boolean isGlobal) {
    sourceQueuePair = queuePair;
    sourceLid = (char) lid;
    serviceLevel = (byte) level;
    pathBits = (byte) bits;
    global = isGlobal;
    withNetwork(0, 0, 0, 0);
    replyPort = isGlobal ? 0 : replyPort;
  }

  /** Adds what the GRH of a card's datagram says. */
  public void withNetwork(long high, long low, int localGid, int itsClass) {
    sourceHigh = high;
    sourceLow = low;
    gidIndex = localGid;
    trafficClass = itsClass;
    replyPort = DeviceOptions.ROCE_V2_PORT;
  }

  public void copyOf(Cqe other) {
    id = other.id;
    kind = other.kind;
    length = other.length;
    queuePairNumber = other.queuePairNumber;
    timestamp = other.timestamp;
    place = other.place;
    status = other.status;
    explanation = other.explanation;
    hasImmediate = other.hasImmediate;
    hasInvalidatedKey = other.hasInvalidatedKey;
    immediateOrKey = other.immediateOrKey;
    solicited = other.solicited;
    fromCard = other.fromCard;
    sourceQueuePair = other.sourceQueuePair;
    sourceHigh = other.sourceHigh;
    sourceLow = other.sourceLow;
    replyPort = other.replyPort;
    gidIndex = other.gidIndex;
    trafficClass = other.trafficClass;
    sourceLid = other.sourceLid;
    serviceLevel = other.serviceLevel;
    pathBits = other.pathBits;
    global = other.global;
    sentImmediate = other.sentImmediate;
  }

  // These three are valid for a datagram.

  /** The sender's LID; 0 on Ethernet. */
  public int sourceLid() {
    return sourceLid;
  }

  /**
   * RoCEv2 has a completion give the IP version in place of a service level (Annex A17.4.5.1). The
   * values are ConnectX's, which UCX reads.
   */
  public int serviceLevelOrIpVersion() {
    return sourceLid != 0 ? serviceLevel : Ipv4Mapped.is(sourceHigh, sourceLow) ? 2 : 1;
  }

  public int pathBits() {
    return pathBits;
  }

  /** Whether a received message had a routing header. Only a datagram's is put in its receive. */
  public boolean isGlobal() {
    return global;
  }

  public boolean sentImmediate() {
    return sentImmediate;
  }

  public boolean isDatagram() {
    return replyPort != 0;
  }

  public boolean isReceive() {
    return kind == Kind.RECEIVE || kind == Kind.RECEIVE_WRITE_WITH_IMMEDIATE;
  }

  /** Whether this ends a wait for solicited completions. */
  public boolean isUrgent() {
    return solicited || status != CompletionStatus.SUCCESS;
  }

  @Override
  public boolean hasInvalidatedKey() {
    return hasInvalidatedKey;
  }

  @Override
  public int invalidatedKey() {
    return hasInvalidatedKey ? immediateOrKey : 0;
  }

  @Override
  public int sourceQueuePairNumber() {
    return sourceQueuePair;
  }

  /** The ECN bits of the traffic class were the network's to set, so they are not sent back. */
  @Override
  public AddressVector replyPath() {
    if (replyPort == 0) {
      throw VerbsErrors.invalid(
          "Only a UD receive that succeeded has a reply path, not " + this + ".");
    }
    return AddressVector.to(new Gid(sourceHigh, sourceLow))
        .withSourceGidIndex(gidIndex)
        .withUdpPort(replyPort)
        .withTrafficClass(sourceLid == 0 ? trafficClass & ~3 : trafficClass)
        .withLid(sourceLid)
        .withServiceLevel(serviceLevel)
        .withPathBits(pathBits)
        .withGlobal(global);
  }

  @Override
  public long timestampNanos() {
    return timestamp;
  }

  @Override
  public long id() {
    return id;
  }

  @Override
  public CompletionStatus status() {
    return status;
  }

  @Override
  public Kind kind() {
    return kind;
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public int queuePairNumber() {
    return queuePairNumber;
  }

  @Override
  public boolean hasImmediate() {
    return hasImmediate;
  }

  @Override
  public int immediate() {
    return hasImmediate ? immediateOrKey : 0;
  }

  @Override
  public boolean solicited() {
    if (fromCard) {
      throw VerbsErrors.unsupported(
          "libibverbs does not say whether a receive was solicited. Use awaitSolicited(), or an immediate.");
    }
    return solicited;
  }

  @Override
  public String explanation() {
    return explanation;
  }

  @Override
  public String toString() {
    return "%s %d, %d bytes: %s %s".formatted(kind, id, length, status, explanation).strip();
  }
}
