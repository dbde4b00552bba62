package io.verbena.fabric.cable;

import static java.util.Objects.requireNonNull;

import io.verbena.mad.PortCounter;
import io.verbena.packet.crc.LinkCrcs;
import io.verbena.packet.header.CableHeader;
import io.verbena.packet.header.Packet;
import io.verbena.timer.Timers;
import io.verbena.verbs.Port;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The link layer of one port: its state, its queues, and its end of a cable. */
public final class LinkPort extends NodeScheduler.Task {
  /** The longest HOQLife that counts. It ends every deadlock. */
  public static final long MAX_LIFE_NANOS = TimeUnit.SECONDS.toNanos(4);

  private static final int PACKETS_PER_TURN = 64;
  private static final int MAX_QUEUED_SMPS = 4096;
  private static final int MANAGEMENT = LinkPacket.MANAGEMENT_LANE;

  /** What a packet may have besides one MTU of payload. */
  private static final int OVERHEAD = LinkCrcs.MAX_LENGTH - Packet.MAX_PAYLOAD;

  /** How far a port with a limited rate may catch up, since timers fire late. */
  private static final long BURST_NANOS = 200_000;

  /** The node that a port belongs to. */
  public interface Owner {
    /** Takes a good packet, which holds a credit until it is released or sent on. */
    void arrived(LinkPacket packet);

    /** The link has come or gone. */
    void linkChanged();

    /** A data packet is about to leave, and may be marked. */
    default void leaving(LinkPacket packet) {}

    /** Data packets have left the queues. */
    default void drained() {}
  }

  /** Sees a port's packets, both ways, from the LRH to the VCRC. */
  public interface Observer {
    void packet(ByteBuffer bytes, int offset, int length);
  }

  private final NodeScheduler scheduler;
  private final Owner owner;
  private final VlOutputQueues queues = new VlOutputQueues();
  private final VlArbiter arbiter = new VlArbiter();
  private final int[] occupied = new int[CableHeader.DATA_LANES];
  private final long[] counters = new long[PortCounter.values().length];
  private final LinkImpairer outbound;
  private final LinkImpairer inbound;
  private final Timers.Timer expiry;
  private final Timers.Timer pacing;
  private @Nullable Cable cable;
  private @Nullable Observer observer;
  private Port.State state = Port.State.DOWN;
  private boolean disabled;
  private boolean pulled;
  private int mtu = Packet.MAX_PAYLOAD;
  private int dataLanes = CableHeader.DATA_LANES;
  private long lifeNanos = MAX_LIFE_NANOS;
  private long freeAt;

  /** A bit for each lane that has sent since {@link #expiry} was started. */
  private int moved;

  public LinkPort(NodeScheduler scheduler, Owner owner) {
    this.scheduler = scheduler;
    this.owner = owner;
    outbound = new LinkImpairer(scheduler, packet -> requireNonNull(cable).carry(packet));
    inbound = new LinkImpairer(scheduler, this::receive);
    expiry = scheduler.timers().create(this::expire);
    pacing = scheduler.timers().create(() -> scheduler.wake(this));
  }

  /** Replaces the cable. */
  public void plug(@Nullable Cable next) {
    if (cable != null) {
      cable.drop();
    }
    cable = next;
    if (next != null && isEnabled()) {
      next.train();
    }
  }

  /** Takes the link down, and lets it come up again if it may. */
  public void retrain() {
    plug(cable);
  }

  /** PortInfo's physical state Disabled. It takes effect at the next {@link #retrain}. */
  public void disable(boolean off) {
    disabled = off;
  }

  public boolean isDisabled() {
    return disabled;
  }

  /** Pulls the cable out, or puts it back. */
  public void pull(boolean out) {
    if (pulled != out) {
      pulled = out;
      retrain();
    }
  }

  public boolean isPulled() {
    return pulled;
  }

  boolean isEnabled() {
    return cable != null && !disabled && !pulled;
  }

  /** Moves the port to INIT. The cable calls this, and so does a switch for its port 0. */
  public void linkUp() {
    if (state == Port.State.DOWN) {
      state = Port.State.INIT;
      owner.linkChanged();
    }
  }

  void linkDown() {
    if (state != Port.State.DOWN) {
      state = Port.State.DOWN;
      count(PortCounter.LINK_DOWNED, 1);
      count(PortCounter.XMIT_DISCARDS, queues.discard(-1, Long.MAX_VALUE));
      outbound.flush();
      inbound.flush();
      owner.linkChanged();
      owner.drained();
    }
  }

  public Port.State state() {
    return state;
  }

  /** Moves the port to ARMED or ACTIVE, as the subnet manager asks. */
  public void advance(Port.State next) {
    state = next;
  }

  /** Takes NeighborMTU, OperationalVLs and HOQLife, in plain units. */
  public void configure(int mtuBytes, int lanes, long hoqLifeNanos) {
    mtu = mtuBytes;
    dataLanes = lanes;
    lifeNanos = Math.min(hoqLifeNanos, MAX_LIFE_NANOS);
  }

  public int dataLanes() {
    return dataLanes;
  }

  public VlArbiter arbiter() {
    return arbiter;
  }

  /**
   * Sets what happens to the packets that leave, and to those that come. The latter's rate does not
   * count.
   */
  public void impair(LinkImpairment leaving, LinkImpairment coming) {
    freeAt = 0; // The last packet at a very low rate could hold the link for hours.
    creditArrived();
    outbound.impair(leaving);
    inbound.impair(coming);
  }

  public LinkImpairment impairment() {
    return outbound.impairment();
  }

  public @Nullable Observer observer() {
    return observer;
  }

  public void observe(@Nullable Observer next) {
    observer = next;
  }

  /** Queues a packet on a lane, or drops and counts it. */
  public void send(LinkPacket packet, int lane) {
    if (lane == MANAGEMENT && packet.isSmp()) {
      if (state == Port.State.DOWN || queues.size(lane) >= MAX_QUEUED_SMPS) {
        drop(
            packet,
            state == Port.State.DOWN ? PortCounter.XMIT_DISCARDS : PortCounter.VL15_DROPPED);
        return;
      }
    } else if (state != Port.State.ACTIVE || lane >= dataLanes || packet.length > mtu + OVERHEAD) {
      drop(packet, PortCounter.XMIT_DISCARDS);
      return;
    }
    packet.moveToLane(lane);
    packet.queuedAt = scheduler.timers().now();
    queues.add(packet);
    scheduler.wake(this);
  }

  public void drop(LinkPacket packet, PortCounter why) {
    count(why, 1);
    packet.release();
  }

  @Override
  protected void runTurn() {
    Cable out = cable;
    int sent = 0;
    for (; out != null && sent < PACKETS_PER_TURN && hasBacklog() && isFree(); sent++) {
      int lane = nextLane(out);
      if (lane < 0) {
        out.stalled();
        break;
      }
      transmit(queues.remove(lane), out);
    }
    if (sent == PACKETS_PER_TURN && hasBacklog()) {
      scheduler.wake(this);
    }
    if (hasBacklog() && !expiry.isRunning()) {
      moved = 0;
      expiry.startIn(lifeNanos);
    }
    if (sent > 0) {
      owner.drained();
    }
  }

  private boolean isFree() {
    long wait = freeAt - scheduler.timers().now();
    if (wait > 0) {
      pacing.startIn(wait);
    }
    return wait <= 0;
  }

  private int nextLane(Cable out) {
    if ((queues.occupied() >> MANAGEMENT & 1) != 0) {
      return MANAGEMENT;
    }
    int ready = 0;
    for (int lanes = queues.occupied(); lanes != 0; lanes &= lanes - 1) {
      int lane = Integer.numberOfTrailingZeros(lanes);
      ready |= out.hasCredit(lane) ? 1 << lane : 0;
    }
    return arbiter.pick(ready);
  }

  private void transmit(LinkPacket packet, Cable out) {
    moved |= 1 << packet.lane;
    count(PortCounter.XMIT_PKTS, 1);
    count(PortCounter.XMIT_DATA, packet.length / 4);
    if (packet.lane != MANAGEMENT) {
      arbiter.sent(packet.length);
      owner.leaving(packet);
    }
    long rate = impairment().bitsPerSecond();
    if (rate > 0) {
      freeAt =
          Math.max(freeAt, scheduler.timers().now() - BURST_NANOS)
              + packet.length * 8_000_000_000L / rate;
    }
    notifyObserver(packet);
    packet.returnCredit();
    out.depart(packet);
    outbound.pass(packet);
  }

  private void notifyObserver(LinkPacket packet) {
    if (observer != null) {
      packet.seal(scheduler.crcs());
      observer.packet(packet.bytes(), packet.offset(), packet.length);
    }
  }

  /** HOQLife is for the head of a queue. So a lane that moves, however slowly, loses nothing. */
  private void expire() {
    count(PortCounter.XMIT_DISCARDS, queues.discard(~moved, scheduler.timers().now() - lifeNanos));
    scheduler.wake(this);
    owner.drained();
  }

  void arrive(LinkPacket packet) {
    inbound.pass(packet);
  }

  private void receive(LinkPacket packet) {
    if (packet.lost) {
      drop(packet, PortCounter.RCV_ERRORS);
      return;
    }
    notifyObserver(packet);
    boolean management = packet.lane == MANAGEMENT;
    if ((packet.needsCheck && !(packet.isWellFormed() && packet.vcrcHolds()))
        || management != packet.isSmp()
        || (!management && (packet.lane >= dataLanes || state == Port.State.INIT))) {
      drop(packet, PortCounter.RCV_ERRORS);
      return;
    }
    packet.needsCheck = false;
    count(PortCounter.RCV_PKTS, 1);
    count(PortCounter.RCV_DATA, packet.length / 4);
    owner.arrived(packet);
  }

  /** Packets that a cable lost show as the errors that a real one would cause. */
  void countLost(long packets) {
    count(PortCounter.RCV_ERRORS, packets);
  }

  void occupy(int lane) {
    occupied[lane]++;
  }

  void vacate(int lane) {
    occupied[lane]--;
    if (cable != null) {
      cable.vacated(lane);
    }
  }

  /** The packets in the receive buffer of a lane: they came in here, and are still in the node. */
  int occupied(int lane) {
    return occupied[lane];
  }

  void creditArrived() {
    if (hasBacklog()) {
      scheduler.wake(this);
    }
  }

  boolean hasBacklog() {
    return queues.occupied() != 0;
  }

  public int queuedPackets() {
    return queues.dataPackets();
  }

  public long queuedBytes() {
    return queues.dataBytes();
  }

  @SuppressWarnings("EnumOrdinal") // An EnumMap would box, on the per-packet path.
  public void count(PortCounter counter, long amount) {
    counters[counter.ordinal()] += amount;
  }

  @SuppressWarnings("EnumOrdinal")
  public long counter(PortCounter counter) {
    return counters[counter.ordinal()];
  }
}
