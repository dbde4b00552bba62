package io.verbena.engine;

import io.verbena.congestion.ExtensionOffer;
import io.verbena.congestion.PeerBudget;
import io.verbena.fault.FaultRule;
import io.verbena.link.HostQueues;
import io.verbena.link.InboundPacket;
import io.verbena.link.OutboundBatch;
import io.verbena.link.RoceFraming;
import io.verbena.link.Route;
import io.verbena.link.TappedTrain;
import io.verbena.memory.MemoryKeyTable;
import io.verbena.packet.header.Bth;
import io.verbena.packet.header.Psn;
import io.verbena.packet.header.TransportService;
import io.verbena.packet.mad.Mad;
import io.verbena.resource.NumberTable;
import io.verbena.timer.Timers;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePair;
import io.verbena.verbs.Tap;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Packets, work requests and the time go in; packets, completions and the next deadline come out.
 * One thread at a time may be in an engine, or in any queue pair that belongs to it.
 */
public final class Engine implements RoceFraming.Sink {
  private record BudgetKey(Route.FarEnd peer, @Nullable FaultRule fault) {}

  private final NumberTable<PacketTarget> targets;
  private final Dma dma;
  private final AtomicInteger activePeers;
  private final Conductor conductor;
  private final Map<BudgetKey, PeerBudget> budgets = new HashMap<>();
  private final Timers timers;
  private final ExtensionOffer offer;
  private final ReorderBufferPool reorderBuffers = new ReorderBufferPool();
  private final EngineCounters counters = new EngineCounters();
  private final ArrayDeque<PacketSender> runQueue = new ArrayDeque<>();

  private final TappedTrain train = new TappedTrain();
  private @Nullable Tap tap;
  private QueuePairFaults.@Nullable Scratch faultScratch;
  private @Nullable PacketTarget runTarget;
  private int runNumber = -1;
  private HostQueues hostQueues = HostQueues.NONE;
  private boolean containsFaults = true;
  private @Nullable Runnable onSchedule;
  private long ackDelayNanos;
  private boolean polled;
  private boolean transmitting;
  private int directPathLoops;

  /** Makes one of a device's engines. They share what is passed here. */
  public Engine(
      NumberTable<PacketTarget> targets,
      MemoryKeyTable regions,
      AtomicInteger activePeers,
      Timers timers,
      Conductor conductor,
      ExtensionOffer offer) {
    this.conductor = conductor;
    this.offer = offer;
    this.timers = timers;
    this.activePeers = activePeers;
    this.targets = targets;
    this.dma = new Dma(regions);
  }

  @Override
  public void receive(InboundPacket inbound) {
    Tap watching = tap;
    if (watching == null) {
      dispatch(inbound);
      return;
    }
    counters.takeLastDrop();
    dispatch(inbound);
    Counter reason = counters.takeLastDrop();
    if (reason != null) {
      Bth bth = inbound.packet().bth();
      watching.dropped(reason, bth.destinationQp(), bth.psn());
    }
  }

  @Override
  public int receiveRun(InboundPacket inbound, int count, int stride) {
    turnTo(targetOf(inbound));
    return runTarget == null ? 0 : runTarget.receiveRun(inbound, count, stride);
  }

  /** A group's packet must reach no queue pair by its number, which may be another engine's. */
  private static int targetOf(InboundPacket inbound) {
    int number = inbound.packet().bth().destinationQp();
    return inbound.isMulticast() == (number == QueuePair.MULTICAST) ? number : -1;
  }

  private void turnTo(int number) {
    if (number != runNumber) {
      endOfTrain();
      runTarget = targets.get(number);
      runNumber = number;
    }
  }

  /**
   * Whether the engine is in the middle of taking or writing packets, and so must be given none.
   */
  public boolean isBusy() {
    return runTarget != null || transmitting;
  }

  private void dispatch(InboundPacket inbound) {
    turnTo(targetOf(inbound));
    if (inbound.packet().opcode().service() == TransportService.CNP) {
      boolean heeded = runTarget != null && runTarget.notified(inbound);
      counters.increment(heeded ? Counter.CNPS_RECEIVED : Counter.DROPPED_CONGESTION_NOTIFICATION);
    } else if (runTarget == null) {
      counters.increment(Counter.DROPPED_UNKNOWN_QP);
    } else {
      runTarget.receive(inbound);
    }
  }

  @Override
  public void startOfTrain(
      InboundPacket inbound, int udpPort, int offset, int length, int packetLength) {
    if (tap != null) {
      tap.packets(train.ofReceived(inbound, udpPort, offset, length, packetLength));
    }
  }

  @Override
  public void drop(Counter reason, InboundPacket inbound, int offset, int length) {
    counters.add(reason, 1);
    if (tap != null) {
      ByteBuffer bytes = inbound.buffer().bytes();
      boolean named = length >= Bth.LENGTH;
      tap.dropped(
          reason,
          named ? bytes.getInt(offset + 4) & 0xFFFFFF : 0,
          named ? bytes.getInt(offset + 8) & Psn.MASK : 0);
    }
  }

  /** The link is done with these trains, which it sealed and sent from {@code udpPort}. */
  public void sent(OutboundBatch out, int first, int end, int udpPort) {
    for (int index = first; tap != null && index < end; index++) {
      tap.packets(train.ofSent(out, index, udpPort));
    }
  }

  public @Nullable Tap tap() {
    return tap;
  }

  public void tap(Tap tap) {
    this.tap = tap;
  }

  @Override
  public void endOfTrain() {
    if (runTarget != null) {
      runTarget.endOfRun();
      runTarget = null;
    }
    runNumber = -1;
  }

  @Override
  public void count(Counter counter, long amount) {
    counters.add(counter, amount);
  }

  /**
   * Which of a device's {@code engines} owns a queue pair number. The first has the special ones.
   */
  public static int ownerOf(int queuePairNumber, int engines) {
    return queuePairNumber <= Mad.GSI_QP || queuePairNumber == QueuePair.MULTICAST
        ? 0
        : queuePairNumber % engines;
  }

  /** Gives a sender a turn on the link, unless it is waiting for one already. */
  public void schedule(PacketSender sender) {
    if (!sender.scheduled) {
      sender.scheduled = true;
      runQueue.addLast(sender);
      if (onSchedule != null) {
        onSchedule.run();
      }
    }
  }

  /** Names what to tell of each new sender, for a driver that has too many engines to ask. */
  public void onSchedule(Runnable action) {
    onSchedule = action;
  }

  public boolean wantsToTransmit() {
    return !runQueue.isEmpty();
  }

  /** Gives turns, round robin, until nobody has more or {@code out} is full. */
  public void transmit(OutboundBatch out) {
    out.packRuns(tap == null);
    while (!runQueue.isEmpty() && out.hasRoomForTurn()) {
      PacketSender sender = runQueue.removeFirst();
      sender.scheduled = false;
      int mark = out.position();
      try {
        transmitting = true;
        QueuePairFaults faults = sender.faults();
        if (faults == null ? sender.transmit(out) : faults.transmit(sender, out)) {
          schedule(sender);
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        out.rewind(mark);
        if (!sender.contain(e)) {
          throw e;
        }
      } finally {
        transmitting = false;
      }
    }
  }

  public Timers timers() {
    return timers;
  }

  public EngineCounters counters() {
    return counters;
  }

  public ExtensionOffer offer() {
    return offer;
  }

  public ReorderBufferPool reorderBuffers() {
    return reorderBuffers;
  }

  public Dma dma() {
    return dma;
  }

  /** How long an ACK may wait for the program's reply, to share its system call. */
  public long ackDelayNanos() {
    return ackDelayNanos;
  }

  /**
   * Whether a program's thread polls this engine, and so cares most for how soon its answers
   * arrive.
   */
  public boolean isPolled() {
    return polled;
  }

  public void setPolled(boolean now) {
    polled = now;
  }

  public void ackDelayNanos(long nanos) {
    ackDelayNanos = nanos;
  }

  /**
   * The budget that all queue pairs to a route's peer share. Those that meet an injected fault have
   * their own, so that their losses slow no other, and it has a window even on the direct path.
   */
  public PeerBudget budgetOf(Route route, int mtu, @Nullable FaultRule fault) {
    return budgets.computeIfAbsent(
        new BudgetKey(route.farEnd(), fault),
        key ->
            new PeerBudget(
                timers,
                mtu,
                fault != null ? new AtomicInteger() : route.isDirect() ? null : activePeers,
                () -> budgets.remove(key)));
  }

  QueuePairFaults.Scratch faultScratch() {
    if (faultScratch == null) {
      faultScratch = new QueuePairFaults.Scratch();
    }
    return faultScratch;
  }

  /** Whatever has a queue pair number, in any of the device's engines. */
  public @Nullable PacketTarget target(int queuePairNumber) {
    return targets.get(queuePairNumber);
  }

  void offerDirectPath(int loops) {
    directPathLoops = loops;
  }

  /** How many event loops the {@link DirectPath} joins, or 0 if there is no such path. */
  public int directPathLoops() {
    return directPathLoops;
  }

  /** Whether the {@link DirectPath} could reach a queue pair of this number. */
  public boolean reachesDirectly(int queuePairNumber) {
    return directPathLoops > 0 && targets.get(queuePairNumber) != null;
  }

  public Conductor conductor() {
    return conductor;
  }

  public HostQueues hostQueues() {
    return hostQueues;
  }

  public void hostQueues(HostQueues queues) {
    hostQueues = queues;
  }

  /** Whether an exception in one queue pair's work fails only that queue pair. */
  public boolean containsFaults() {
    return containsFaults;
  }

  /** Lets such exceptions through to the driver, as a test wants. */
  public void exposeFaults() {
    containsFaults = false;
  }
}
