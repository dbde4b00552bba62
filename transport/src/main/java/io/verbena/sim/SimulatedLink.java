package io.verbena.sim;

import static java.util.Objects.requireNonNull;

import io.verbena.fault.BottleneckQueue;
import io.verbena.fault.Impairment;
import io.verbena.link.HopTelemetry;
import io.verbena.link.OutboundBatch;
import io.verbena.link.Route;
import io.verbena.timer.Timers;
import io.verbena.verbs.Gid;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The packets in flight, their faults, and the virtual clock. */
final class SimulatedLink {
  /** A packet on its way, from its BTH to its ICRC. It has a stamp if it asks for telemetry. */
  @SuppressWarnings("ArrayRecordComponent")
  record Datagram(
      Gid source,
      Gid destination,
      int trafficClass,
      int hopLimit,
      byte[] bytes,
      @Nullable HopTelemetry stamp) {
    Datagram with(int newClass, byte[] newBytes) {
      return new Datagram(source, destination, newClass, hopLimit, newBytes, stamp);
    }
  }

  private record Delivery(long arrival, long order, Gid receiver, Datagram datagram) {
    /** Whether this can follow so many packets like {@code first} in one train. */
    boolean joins(Delivery first, int packets) {
      Datagram other = first.datagram;
      return arrival == first.arrival
          && receiver.equals(first.receiver)
          && datagram.source.equals(other.source)
          && datagram.destination.equals(other.destination)
          && datagram.trafficClass == other.trafficClass
          && datagram.hopLimit == other.hopLimit
          && datagram.stamp == null
          && other.stamp == null
          && datagram.bytes.length == other.bytes.length
          && datagram.bytes.length > 0
          && (packets + 1) * datagram.bytes.length <= OutboundBatch.MAX_TRAIN_BYTES;
    }
  }

  Faults faults = new Faults();

  /** Sees each packet as it is sent; one that it refuses is lost. */
  Predicate<Datagram> filter = _ -> true;

  /** All drivers share this batch, since only one runs at a time and each empties it. */
  final OutboundBatch out = new OutboundBatch();

  private final SplittableRandom random;
  private final Map<Gid, SimulatedDriver> drivers = new LinkedHashMap<>();
  private final Map<Gid, BottleneckQueue> bottlenecks = new HashMap<>();
  private final Set<Set<Gid>> partitions = new HashSet<>();
  private final PriorityQueue<Delivery> deliveries =
      new PriorityQueue<>(
          Comparator.comparingLong(Delivery::arrival).thenComparingLong(Delivery::order));
  private long now;
  private long sent;

  SimulatedLink(SplittableRandom random) {
    this.random = random;
  }

  long now() {
    return now;
  }

  void attach(SimulatedDriver driver) {
    if (drivers.putIfAbsent(driver.address(), driver) != null) {
      throw new IllegalArgumentException(
          driver.address().toAddress().getHostAddress() + " already has a device.");
    }
  }

  void detach(SimulatedDriver driver) {
    drivers.remove(driver.address());
  }

  void partition(Gid a, Gid b) {
    partitions.add(new HashSet<>(List.of(a, b)));
  }

  void pause(Gid address, long nanos) {
    requireNonNull(drivers.get(address)).pause(nanos);
  }

  void useDirectPath(Gid device) {
    requireNonNull(drivers.get(device)).useDirectPath();
  }

  PageFaults pageFaults(Gid device) {
    return requireNonNull(drivers.get(device)).pageFaults;
  }

  void heal() {
    drivers.values().forEach(driver -> driver.pageFaults.stop());
    partitions.clear();
    faults = faults.healed();
  }

  /** Each member of a group gets a copy with faults of its own. */
  void send(Datagram datagram) {
    if (!filter.test(datagram)) {
      return;
    }
    if (!datagram.destination.isMulticast()) {
      carry(datagram, datagram.destination);
      return;
    }
    for (SimulatedDriver driver : drivers.values()) {
      if (driver.receives(datagram.destination)) {
        carry(datagram, driver.address());
      }
    }
  }

  private void carry(Datagram datagram, Gid to) {
    boolean cut =
        !partitions.isEmpty() && partitions.contains(new HashSet<>(List.of(datagram.source, to)));
    Impairment path = faults.impairment();
    if (!cut && !path.loses(random)) {
      applyFaults(path, datagram, to);
      if (path.duplicates(random)) {
        applyFaults(path, datagram, to);
      }
    }
  }

  private void applyFaults(Impairment path, Datagram datagram, Gid to) {
    byte[] bytes =
        Impairment.happens(faults.corruption, random) ? corrupt(datagram.bytes) : datagram.bytes;
    long held = path.transitNanos(random);
    if (bytes == null) {
      return;
    }
    int trafficClass = datagram.trafficClass;
    if (faults.bitsPerSecond > 0) {
      BottleneckQueue port = bottlenecks.computeIfAbsent(to, _ -> new BottleneckQueue());
      long queued = port.queuedBytes(path, now);
      if (queued + bytes.length > faults.queueBytes) {
        return;
      }
      if ((trafficClass & Route.ECN_MARKED) != 0
          && Impairment.happens(BottleneckQueue.markChance(path, queued), random)) {
        trafficClass |= Route.ECN_MARKED;
      }
      held += port.send(path, now, bytes.length, datagram.stamp);
    }
    inject(datagram.with(trafficClass, bytes), to, held);
  }

  /** Puts a packet in flight, past all faults. */
  void inject(Datagram datagram, Gid to, long delayNanos) {
    deliveries.add(new Delivery(now + delayNanos, sent++, to, datagram));
  }

  /**
   * Flips bits. The receiver's kernel drops a packet whose UDP checksum no longer holds, and then
   * null is returned. So that the ICRC has work too, a single flip is delivered as if from a peer
   * that sends no checksum.
   */
  private byte @Nullable [] corrupt(byte[] original) {
    byte[] bytes = original.clone();
    int flips = random.nextBoolean() ? 1 : random.nextInt(2, 5);
    for (int flip = 0; flip < flips; flip++) {
      bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
    }
    return flips == 1 || checksum(bytes) == checksum(original) ? bytes : null;
  }

  private static int checksum(byte[] bytes) {
    int sum = 0;
    for (int at = 0; at < bytes.length; at++) {
      sum += (bytes[at] & 0xFF) << (at % 2 == 0 ? 8 : 0);
    }
    return sum % 0xFFFF;
  }

  /** The time of the next arrival or timer, or {@link Timers#NEVER}. */
  long nextEvent() {
    long next = deliveries.isEmpty() ? Timers.NEVER : deliveries.element().arrival;
    for (SimulatedDriver driver : drivers.values()) {
      next = Math.min(next, driver.nextDeadline());
    }
    return next;
  }

  /** Moves the clock to {@code time}, before which there is no event, and runs what is due. */
  void advanceTo(long time) {
    now = Math.max(now, time);
    while (!deliveries.isEmpty() && deliveries.element().arrival <= now) {
      Delivery delivery = deliveries.remove();
      List<Datagram> train = new ArrayList<>(List.of(delivery.datagram));
      while (!deliveries.isEmpty() && deliveries.element().joins(delivery, train.size())) {
        train.add(deliveries.remove().datagram);
      }
      SimulatedDriver driver = drivers.get(delivery.receiver);
      if (driver != null && driver.receives(delivery.datagram.destination)) {
        driver.receive(train);
      }
    }
    for (SimulatedDriver driver : drivers.values()) {
      driver.step();
    }
  }
}
