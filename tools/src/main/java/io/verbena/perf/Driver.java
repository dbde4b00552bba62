package io.verbena.perf;

import io.verbena.verbs.Device;
import io.verbena.verbs.Mtu;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.HdrHistogram.Histogram;

/** Drives a connected client through the warm-up and the measured period. */
final class Driver {
  /** So that the compiler has seen a period end, and does not throw its code away at the last. */
  private static final int WARM_UP_PERIODS = 8;

  private static final long TICK_NANOS = Control.TICK.toNanos();
  private static final long LONGEST_TRIP_NANOS = Duration.ofHours(1).toNanos();

  private final Session session;
  private final Workload workload;
  private final ClientControl control;
  private final ClientLane[] lanes;
  private final Progress progress;
  private final Histogram trips = new Histogram(LONGEST_TRIP_NANOS, 3);
  private boolean warmingUp = true;
  private long warmUpMessages;
  private long phaseStart = System.nanoTime();
  private long nextTick = phaseStart;
  private int nextLane;

  Driver(
      Session session,
      Workload workload,
      ClientControl control,
      ClientLane[] lanes,
      Progress progress) {
    this.session = session;
    this.workload = workload;
    this.control = control;
    this.lanes = lanes;
    this.progress = progress;
  }

  Result run(Duration warmUp, Duration duration, Device device, Mtu pathMtu) throws IOException {
    // Also loads the classes of a tally at both ends, which would count as allocation later.
    listenerTally();
    long warmUpEnd = System.nanoTime() + warmUp.toNanos();
    while (System.nanoTime() - warmUpEnd < 0) {
      runPeriod(warmUp.toNanos() / WARM_UP_PERIODS);
      listenerTally();
    }
    trips.reset();
    Tally listenerBefore = listenerTally();
    Tally clientBefore = session.tally();
    warmingUp = false;
    warmUpMessages = settled();
    phaseStart = System.nanoTime();
    runPeriod(duration.toNanos());
    long nanos = System.nanoTime() - phaseStart;
    Tally client = session.tally().since(clientBefore);
    Tally listener = listenerTally().since(listenerBefore);
    return new Result(
        workload,
        device.choice().name(),
        device.port().io(),
        pathMtu,
        nanos / 1e9,
        settled() - warmUpMessages,
        warmUpMessages,
        workload.latency() ? Optional.of(latency()) : Optional.empty(),
        lanes[0].queuePair().congestion(),
        client,
        listener);
  }

  /** Posts for this long, and at least once; then waits for all that it posted. */
  private void runPeriod(long nanos) throws IOException {
    long end = System.nanoTime() + nanos;
    long now;
    do {
      now = workload.latency() ? timeOneMessage() : fillQueues();
    } while (now - end < 0);
    for (ClientLane lane : lanes) {
      drain(lane);
    }
  }

  private long fillQueues() throws IOException {
    for (ClientLane lane : lanes) {
      lane.fillQueue();
    }
    return poll();
  }

  private long timeOneMessage() throws IOException {
    ClientLane lane = lanes[nextLane];
    nextLane = (nextLane + 1) % lanes.length;
    lane.prepare();
    long start = System.nanoTime();
    lane.post();
    long now;
    do {
      now = poll();
    } while (!lane.hasReturned());
    trips.recordValue(Math.min(now - start, LONGEST_TRIP_NANOS));
    drain(lane);
    return now;
  }

  private void drain(ClientLane lane) throws IOException {
    while (!lane.isIdle()) {
      poll();
    }
  }

  private Tally listenerTally() throws IOException {
    control.askForReport();
    while (control.isReportDue()) {
      poll();
    }
    return control.report();
  }

  /** Returns the time just after the poll. */
  private long poll() throws IOException {
    session.poll(lanes, control);
    long now = System.nanoTime();
    if (now - nextTick >= 0) {
      nextTick = now + TICK_NANOS;
      control.tick();
      progress.update(warmingUp, now - phaseStart, settled() - warmUpMessages);
    }
    return now;
  }

  private long settled() {
    long messages = 0;
    for (ClientLane lane : lanes) {
      messages += lane.settled();
    }
    return messages;
  }

  private Result.Latency latency() {
    double perMicro = workload.isPingPong() ? 2e3 : 1e3;
    return new Result.Latency(
        trips.getMinValue() / perMicro,
        trips.getValueAtPercentile(50) / perMicro,
        trips.getValueAtPercentile(99) / perMicro,
        trips.getValueAtPercentile(99.9) / perMicro,
        trips.getMaxValue() / perMicro);
  }
}
