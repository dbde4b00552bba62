package io.verbena.fabric.cable;

import io.verbena.link.HopTelemetry;
import io.verbena.link.InboundPacket;
import io.verbena.link.TrainKernel;
import io.verbena.loop.NativeTrainKernel;
import io.verbena.packet.crc.LinkCrcs;
import io.verbena.packet.crc.Vcrc;
import io.verbena.packet.header.CableHeader;
import io.verbena.packet.header.Grh;
import io.verbena.packet.header.Lrh;
import io.verbena.packet.header.Packet;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One packet, from its LRH to its VCRC, and what travels beside it. It has one owner at a time, who
 * passes it on or releases it.
 *
 * <p>Memory does not corrupt packets, so the CRCs are written only when something will look at
 * them.
 */
public final class LinkPacket {
  public static final int MANAGEMENT_LANE = 15;

  private final LinkPacketPool pool;
  private final InboundPacket inbound;
  private final ByteBuffer bytes;
  private final int offset;
  private final Lrh lrh;
  private final HopTelemetry telemetry = new HopTelemetry();

  public int length;

  /** How many switches it has passed. */
  public int hops;

  /** The bits of {@link CableHeader#marks}. */
  public int marks;

  /** The number of the port by which it came into its node. */
  public int entryPort;

  private boolean hasIcrc;
  private boolean sealed;

  /** The port in whose receive buffer it takes up a credit. */
  private @Nullable LinkPort creditPort;

  private int creditLane;

  /** The lane of its next hop. A corrupt LRH does not change this. */
  int lane;

  /** When it joined the queue that it is in. */
  public long queuedAt;

  boolean lost;

  /** Whether the packet has been on a link that can corrupt it. */
  boolean needsCheck;

  LinkPacket(LinkPacketPool pool, InboundPacket inbound, int offset) {
    this.pool = pool;
    this.inbound = inbound;
    this.offset = offset;
    bytes = inbound.buffer().bytes();
    lrh = new Lrh().wrap(bytes, offset);
  }

  LinkPacket reset() {
    hops = 0;
    marks = 0;
    sealed = false;
    hasIcrc = false;
    lost = false;
    needsCheck = false;
    telemetry.clear();
    return this;
  }

  public void release() {
    returnCredit();
    pool.giveBack(this);
  }

  void takeCredit(LinkPort port) {
    if (lane != MANAGEMENT_LANE) {
      creditPort = port;
      creditLane = lane;
      port.occupy(lane);
    }
  }

  void returnCredit() {
    LinkPort port = creditPort;
    if (port != null) {
      creditPort = null;
      port.vacate(creditLane);
    }
  }

  /** Copies bytes to {@code at} bytes after the packet's start. */
  public void fill(int at, MemorySegment from, int fromOffset, int count) {
    MemorySegment.copy(from, fromOffset, inbound.segment(), offset + at, count);
  }

  /** Takes a packet that came with its VCRC. */
  void read(MemorySegment from, int fromOffset, int count) {
    fill(0, from, fromOffset, count);
    length = count;
    sealed = true;
    hasIcrc = true;
    needsCheck = true;
  }

  /** A copy of this packet, which takes up no credit. */
  public LinkPacket copy() {
    LinkPacket copy = pool.take();
    copy.fill(0, inbound.segment(), offset, length);
    copy.length = length;
    copy.hops = hops;
    copy.marks = marks;
    copy.sealed = sealed;
    copy.hasIcrc = hasIcrc;
    copy.entryPort = entryPort;
    return copy;
  }

  /** Writes the CRCs, unless that is done. */
  public void seal(LinkCrcs crcs) {
    sealIcrc(crcs);
    if (!sealed) {
      bytes.putShort(offset + length - Vcrc.LENGTH, vcrc());
      sealed = true;
    }
  }

  void sealIcrc(LinkCrcs crcs) {
    if (!hasIcrc) {
      crcs.sealIcrc(bytes, offset, length);
      hasIcrc = true;
    }
  }

  /** A packet that has no ICRC yet has been nowhere that could change it. */
  public boolean icrcHolds(LinkCrcs crcs) {
    return !hasIcrc || crcs.icrcHolds(bytes, offset, length);
  }

  boolean vcrcHolds() {
    return bytes.getShort(offset + length - Vcrc.LENGTH) == vcrc();
  }

  private short vcrc() {
    TrainKernel kernel = NativeTrainKernel.INSTANCE;
    return kernel == null
        ? Vcrc.wireValue(bytes, offset, length - Vcrc.LENGTH)
        : Short.reverseBytes((short) kernel.vcrc(inbound.buffer(), offset, length - Vcrc.LENGTH));
  }

  void moveToLane(int next) {
    lane = next;
    if (lrh.virtualLane() != next) {
      bytes.put(offset, (byte) (next << 4));
      sealed = false;
    }
  }

  /** Whether the LRH is valid, and is followed by the headers that it announces. */
  boolean isWellFormed() {
    return length >= Lrh.LENGTH
        && lrh.version() == 0
        && lrh.nextHeader() >= Lrh.NEXT_BTH
        && length == lrh.packetLength() + Vcrc.LENGTH
        && length >= bthAt() + Packet.MIN_LENGTH + Vcrc.LENGTH
        && lrh.virtualLane() == lane
        && lrh.destinationLid() != 0;
  }

  /** Where the BTH starts, counted from the packet's start. */
  public int bthAt() {
    return Lrh.LENGTH + (lrh.nextHeader() == Lrh.NEXT_GRH ? Grh.LENGTH : 0);
  }

  public int pkey() {
    return bytes.getShort(offset + bthAt() + 2) & 0xFFFF;
  }

  /** Whether it is for QP0, as all on the management lane must be, and nothing else may. */
  public boolean isSmp() {
    return (bytes.getInt(offset + bthAt() + 4) & 0xFFFFFF) == 0;
  }

  public Lrh lrh() {
    return lrh;
  }

  /** The view that an end port gives its engine. The packets of one buffer share it. */
  public InboundPacket inbound() {
    return inbound;
  }

  public ByteBuffer bytes() {
    return bytes;
  }

  public int offset() {
    return offset;
  }

  public HopTelemetry telemetry() {
    return telemetry;
  }
}
