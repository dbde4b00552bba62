package io.verbena.perf;

import io.verbena.verbs.Device;
import io.verbena.verbs.Mtu;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.HdrHistogram.Histogram;

/** Drives a connected client through the warm-up and the measured period. */
final class PerfRunner {
  /** So that the compiler has seen a period end, and does not throw its code away at the last. */
  private static final int WARM_UP_PERIODS = 8;

  private static final long TICK_NANOS = PerfControlProtocol.TICK.toNanos();
  private static final long LONGEST_TRIP_NANOS = Duration.ofHours(1).toNanos();

  private final PerfResources session;
  private final PerfWorkload workload;
  private final ClientControl control;
  private final ClientQueuePair[] lanes;
  private final ProgressListener progress;
  private final Histogram trips = new Histogram(LONGEST_TRIP_NANOS, 3);
  private boolean warmingUp = true;
  private long warmUpMessages;
  private long phaseStart = System.nanoTime();
  private long nextTick = phaseStart;
  private int nextLane;

  PerfRunner(
      PerfResources session,
      PerfWorkload workload,
      ClientControl control,
      ClientQueuePair[] lanes,
      ProgressListener progress) {
    this.session = session;
    this.workload = workload;
    this.control = control;
    this.lanes = lanes;
    this.progress = progress;
  }

  PerfResult run(Duration warmUp, Duration duration, Device device, Mtu pathMtu)
      throws IOException {
    // Also loads the classes of a tally at both ends, which would count as allocation later.
    listenerTally();
    long warmUpEnd = System.nanoTime() + warmUp.toNanos();
    while (System.nanoTime() - warmUpEnd < 0) {
      runPeriod(warmUp.toNanos() / WARM_UP_PERIODS);
      listenerTally();
    }
    trips.reset();
    PerfCounters listenerBefore = listenerTally();
    PerfCounters clientBefore = session.tally();
    warmingUp = false;
    warmUpMessages = settled();
    phaseStart = System.nanoTime();
    runPeriod(duration.toNanos());
    long nanos = System.nanoTime() - phaseStart;
    PerfCounters client = session.tally().since(clientBefore);
    PerfCounters listener = listenerTally().since(listenerBefore);
    return new PerfResult(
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
    for (ClientQueuePair lane : lanes) {
      drain(lane);
    }
  }

  private long fillQueues() throws IOException {
    for (ClientQueuePair lane : lanes) {
      lane.fillQueue();
    }
    return poll();
  }

  private long timeOneMessage() throws IOException {
    ClientQueuePair lane = lanes[nextLane];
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

  private void drain(ClientQueuePair lane) throws IOException {
    while (!lane.isIdle()) {
      poll();
    }
  }

  private PerfCounters listenerTally() throws IOException {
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
    for (ClientQueuePair lane : lanes) {
      messages += lane.settled();
    }
    return messages;
  }

  private PerfResult.Latency latency() {
    double perMicro = workload.isPingPong() ? 2e3 : 1e3;
    return new PerfResult.Latency(
        trips.getMinValue() / perMicro,
        trips.getValueAtPercentile(50) / perMicro,
        trips.getValueAtPercentile(99) / perMicro,
        trips.getValueAtPercentile(99.9) / perMicro,
        trips.getMaxValue() / perMicro);
  }
}
