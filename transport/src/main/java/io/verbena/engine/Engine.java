package io.verbena.engine;

import io.verbena.link.Arrival;
import io.verbena.link.Outbound;
import io.verbena.link.RoceFraming;
import io.verbena.memory.Dma;
import io.verbena.memory.Regions;
import io.verbena.packet.header.Service;
import io.verbena.packet.mad.Mad;
import io.verbena.verbs.Counter;
import io.verbena.verbs.QueuePair;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Packets, work requests and the time go in; packets, completions and the next deadline come out.
 * One thread at a time may be in an engine, or in any queue pair that belongs to it.
 */
public final class Engine implements RoceFraming.Sink {
  private final NumberTable<PacketTarget> targets;
  private final Dma dma;
  private final AtomicInteger activeRequesters;
  private final Timers timers;
  private final Counters counters = new Counters();
  private final ArrayDeque<Sender> line = new ArrayDeque<>();

  private @Nullable PacketTarget runTarget;
  private int runNumber = -1;
  private @Nullable Runnable onSchedule;
  private long ackDelayNanos;

  /** Makes one of a device's engines. They share what is passed here. */
  public Engine(
      NumberTable<PacketTarget> targets,
      Regions regions,
      AtomicInteger activeRequesters,
      Timers timers) {
    this.timers = timers;
    this.activeRequesters = activeRequesters;
    this.targets = targets;
    this.dma = new Dma(regions);
  }

  @Override
  public void receive(Arrival arrival) {
    int number = arrival.packet().bth().destinationQp();
    if (number != runNumber) {
      endOfTrain();
      runTarget = targets.get(number);
      runNumber = number;
    }
    if (arrival.packet().opcode().service() == Service.CNP) {
      counters.increment(Counter.DROPPED_CONGESTION_NOTIFICATION);
    } else if (runTarget == null || arrival.isMulticast() != (number == QueuePair.MULTICAST)) {
      counters.increment(Counter.DROPPED_UNKNOWN_QP);
    } else {
      runTarget.receive(arrival);
    }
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
  public void schedule(Sender sender) {
    if (!sender.inLine) {
      sender.inLine = true;
      line.addLast(sender);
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
    return !line.isEmpty();
  }

  /** Gives turns, round robin, until nobody has more or {@code out} is full. */
  public void transmit(Outbound out) {
    while (!line.isEmpty() && out.hasRoom()) {
      Sender sender = line.removeFirst();
      sender.inLine = false;
      if (sender.transmit(out)) {
        schedule(sender);
      }
    }
  }

  public Timers timers() {
    return timers;
  }

  public Counters counters() {
    return counters;
  }

  public Dma dma() {
    return dma;
  }

  /** How long an ACK may wait for the program's reply, to share its system call. */
  public long ackDelayNanos() {
    return ackDelayNanos;
  }

  public void ackDelayNanos(long nanos) {
    ackDelayNanos = nanos;
  }

  /** How many queue pairs have unacknowledged requests, and so share the peers' buffers. */
  public int activeRequesters() {
    return activeRequesters.getOpaque();
  }

  public void addActiveRequesters(int change) {
    activeRequesters.addAndGet(change);
  }
}
