package io.verbena.fabric.cable;

import io.verbena.link.HopTelemetry;
import io.verbena.link.PacketBuffer;
import io.verbena.mad.PortCounter;
import io.verbena.packet.crc.LinkCrcs;
import io.verbena.packet.header.CableHeader;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/**
 * A cable to another process. Its ends train by telling each other their sessions, which are new
 * for each link. Credits are totals, as InfiniBand's are, so the next status makes up for any loss.
 */
public final class UdpCable extends NodeScheduler.Task implements Cable {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  // Silence is counted in our own ticks, so a pause of this process is not taken for it.
  private static final int SILENT_TICKS = 10;
  private static final int SILENT_TICKS_IF_PAUSED = 200;

  /** How soon a port that has run out of credits asks whether a status was lost. */
  private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /**
   * Where a cable leads. Ports are numbered across the whole topology.
   *
   * @param mayPause whether this end is in a user's program
   */
  public record Plan(int port, int farPort, Gid farAddress, int farUdpPort, boolean mayPause) {}

  private final UdpCableTable cables;
  private final NodeScheduler scheduler;
  private final LinkPort port;
  private final Plan plan;
  private final LinkCredits credits;
  private final CableHeader header = new CableHeader();
  private final Timers.Timer tick;
  private final Timers.Timer stall;
  private int farUdpPort;

  /** This end's session, or 0 while it is not training. */
  private int session;

  private int farSession;
  private boolean up;
  private boolean eitherEndMayPause;
  private boolean wantsStatus;
  private int silentTicks;

  UdpCable(
      UdpCableTable cables, NodeScheduler scheduler, LinkPort port, Plan plan, int bufferPackets) {
    this.cables = cables;
    this.scheduler = scheduler;
    this.port = port;
    this.plan = plan;
    farUdpPort = plan.farUdpPort;
    credits = new LinkCredits(bufferPackets, port);
    tick = scheduler.timers().create(this::onTick);
    stall = scheduler.timers().create(this::onStall);
  }

  Plan plan() {
    return plan;
  }

  @Override
  public void train() {
    session = scheduler.random().nextInt() | 1;
    farSession = 0;
    credits.reset();
    tick.startIn(TICK_NANOS);
    requestStatus();
  }

  @Override
  public void drop() {
    if (session != 0) {
      session = 0;
      sendStatus();
    }
    tick.release();
    stall.release();
    up = false;
    port.linkDown();
  }

  private void retrain() {
    up = false;
    port.linkDown();
    train();
  }

  private void onTick() {
    if (up && ++silentTicks > (eitherEndMayPause ? SILENT_TICKS_IF_PAUSED : SILENT_TICKS)) {
      retrain();
    } else {
      tick.startIn(TICK_NANOS);
      scheduler.wake(this);
    }
  }

  @Override
  public void stalled() {
    if (!stall.isRunning()) {
      stall.startIn(STALL_NANOS);
    }
  }

  private void onStall() {
    if (port.hasBacklog()) {
      requestStatus();
      port.creditArrived(); // It stalls, and so asks, again if the answer is lost.
    }
  }

  private void requestStatus() {
    wantsStatus = true;
    scheduler.wake(this);
  }

  @Override
  protected void runTurn() {
    if (session != 0) {
      sendStatus();
    }
  }

  private void sendStatus() {
    if (farUdpPort == 0) {
      return; // A program's UDP port is not known until its first status.
    }
    start(CableHeader.STATUS, CableHeader.STATUS_LENGTH);
    header.setStatus(
        session,
        cables.fingerprint(),
        (wantsStatus ? CableHeader.WANTS_ANSWER : 0) | (plan.mayPause ? CableHeader.MAY_PAUSE : 0));
    credits.writeTo(header);
    wantsStatus = false;
  }

  /** Adds a datagram to those that are about to be sent, and returns where it starts. */
  private int start(int kind, int length) {
    int offset = cables.out().add(plan.farAddress, farUdpPort, length);
    header.wrap(cables.out().buffer().bytes(), offset).start(kind, plan.farPort, farSession);
    return offset;
  }

  void onStatus(CableHeader status, int fromUdpPort) {
    int theirs = status.senderSession();
    boolean knowsUs = status.receiverSession() == session;
    // A link that is up yields only to its own far end, or to one that has started afresh.
    if (session == 0 || (theirs != farSession && up && !knowsUs && status.receiverSession() != 0)) {
      return;
    }
    if (theirs != farSession) {
      if (up) {
        retrain();
        knowsUs = false;
      }
      farSession = theirs;
      farUdpPort = fromUdpPort; // A program that borrows an adapter has a socket of its own.
      scheduler.wake(this);
    }
    if (theirs == 0 || !knowsUs) {
      return;
    }
    silentTicks = 0;
    eitherEndMayPause = plan.mayPause || (status.flags() & CableHeader.MAY_PAUSE) != 0;
    port.countLost(credits.readFrom(status));
    if (!up || (status.flags() & CableHeader.WANTS_ANSWER) != 0) {
      scheduler.wake(this);
    }
    up = true;
    port.linkUp();
    port.creditArrived();
  }

  @Override
  public boolean hasCredit(int lane) {
    return credits.hasCredit(lane);
  }

  @Override
  public void depart(LinkPacket packet) {
    credits.spend(packet.lane);
  }

  @Override
  public void carry(LinkPacket packet) {
    int sequence = credits.nextSequence(packet.lane);
    if (!packet.lost) {
      packet.seal(scheduler.crcs());
      HopTelemetry stamp = packet.telemetry();
      int telemetry = stamp.isStamped() ? CableHeader.STAMP_LENGTH : 0;
      int at =
          start(CableHeader.PACKET, CableHeader.PACKET_HEADER + telemetry + packet.length)
              + CableHeader.PACKET_HEADER;
      header.setPacket(sequence, packet.lane, packet.hops, packet.marks, telemetry);
      PacketBuffer out = cables.out().buffer();
      if (stamp.isStamped()) {
        out.bytes()
            .putInt(at, stamp.id())
            .putInt(at + 4, (int) stamp.queueBytes())
            .putLong(at + 8, stamp.sentBytes())
            .putLong(at + 16, stamp.timeNanos())
            .putLong(at + 24, stamp.bitsPerSecond());
      }
      MemorySegment.copy(
          packet.inbound().segment(),
          packet.offset(),
          out.segment(),
          at + telemetry,
          packet.length);
    }
    packet.release();
  }

  /** Takes a datagram of the kind that holds a packet. Returns whether it is of this link. */
  boolean onPacket(CableHeader header, PacketBuffer in, int offset, int length) {
    int lane = header.lane();
    int at = offset + CableHeader.PACKET_HEADER;
    int size = length - CableHeader.PACKET_HEADER - header.telemetryLength();
    if (!up || header.receiverSession() != session) {
      return false;
    }
    silentTicks = 0;
    boolean management = lane == LinkPacket.MANAGEMENT_LANE;
    if (size < 0 || size > LinkCrcs.MAX_LENGTH || (lane >= CableHeader.DATA_LANES && !management)) {
      port.count(PortCounter.RCV_ERRORS, 1);
      return true;
    }
    if (!management) {
      int missing = credits.receive(lane, header.sequence());
      if (missing < 0) {
        return true; // It was overtaken, and has been counted as lost. A link keeps its order.
      }
      port.countLost(missing);
      if (credits.isFull(lane)) {
        port.count(PortCounter.EXCESSIVE_BUFFER_OVERRUNS, 1);
        return true;
      }
    }
    LinkPacket packet = scheduler.pool().take();
    packet.read(in.segment(), at + header.telemetryLength(), size);
    packet.lane = lane;
    packet.hops = header.hops();
    packet.marks = header.marks();
    if (header.telemetryLength() >= CableHeader.STAMP_LENGTH) {
      ByteBuffer bytes = in.bytes();
      packet
          .telemetry()
          .set(
              bytes.getInt(at),
              bytes.getInt(at + 4),
              bytes.getLong(at + 8),
              bytes.getLong(at + 16),
              bytes.getLong(at + 24));
    }
    scheduler.entering(packet);
    packet.takeCredit(port);
    port.arrive(packet);
    return true;
  }

  @Override
  public void vacated(int lane) {
    if (credits.needsCreditUpdate(lane)) {
      scheduler.wake(this);
    }
  }
}
