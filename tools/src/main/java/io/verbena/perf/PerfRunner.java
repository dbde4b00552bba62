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
  private static final long MAX_LATENCY_NANOS = Duration.ofHours(1).toNanos();

  private final PerfResources resources;
  private final PerfWorkload workload;
  private final ClientControlConnection control;
  private final ClientQueuePair[] qps;
  private final ProgressObserver progress;
  private final Histogram latencies = new Histogram(MAX_LATENCY_NANOS, 3);
  private boolean warmingUp = true;
  private long warmUpMessages;
  private long phaseStart = System.nanoTime();
  private long nextTick = phaseStart;
  private int nextQp;

  PerfRunner(
      PerfResources resources,
      PerfWorkload workload,
      ClientControlConnection control,
      ClientQueuePair[] qps,
      ProgressObserver progress) {
    this.resources = resources;
    this.workload = workload;
    this.control = control;
    this.qps = qps;
    this.progress = progress;
  }

  PerfResult run(Duration warmUp, Duration duration, Device device, Mtu pathMtu)
      throws IOException {
    // Also loads the counters' classes at both ends, which would count as allocation later.
    listenerCounters();
    long warmUpEnd = System.nanoTime() + warmUp.toNanos();
    while (System.nanoTime() - warmUpEnd < 0) {
      runPeriod(warmUp.toNanos() / WARM_UP_PERIODS);
      listenerCounters();
    }
    latencies.reset();
    PerfCounters listenerBefore = listenerCounters();
    PerfCounters clientBefore = resources.counters();
    warmingUp = false;
    warmUpMessages = finished();
    phaseStart = System.nanoTime();
    runPeriod(duration.toNanos());
    long nanos = System.nanoTime() - phaseStart;
    PerfCounters client = resources.counters().since(clientBefore);
    PerfCounters listener = listenerCounters().since(listenerBefore);
    return new PerfResult(
        workload,
        device.choice().name(),
        device.port().io(),
        pathMtu,
        nanos / 1e9,
        finished() - warmUpMessages,
        warmUpMessages,
        workload.latency() ? Optional.of(latency()) : Optional.empty(),
        qps[0].queuePair().congestion(),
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
    for (ClientQueuePair qp : qps) {
      drain(qp);
    }
  }

  private long fillQueues() throws IOException {
    for (ClientQueuePair qp : qps) {
      qp.fillQueue();
    }
    return poll();
  }

  private long timeOneMessage() throws IOException {
    ClientQueuePair qp = qps[nextQp];
    nextQp = (nextQp + 1) % qps.length;
    qp.prepare();
    long start = System.nanoTime();
    qp.post();
    long now;
    do {
      now = poll();
    } while (!qp.hasReturned());
    latencies.recordValue(Math.min(now - start, MAX_LATENCY_NANOS));
    drain(qp);
    return now;
  }

  private void drain(ClientQueuePair qp) throws IOException {
    while (!qp.isIdle()) {
      poll();
    }
  }

  private PerfCounters listenerCounters() throws IOException {
    control.askForReport();
    while (control.isReportDue()) {
      poll();
    }
    return control.report();
  }

  /** Returns the time just after the poll. */
  private long poll() throws IOException {
    resources.poll(qps, control);
    long now = System.nanoTime();
    if (now - nextTick >= 0) {
      nextTick = now + TICK_NANOS;
      control.tick();
      progress.update(warmingUp, now - phaseStart, finished() - warmUpMessages);
    }
    return now;
  }

  private long finished() {
    long messages = 0;
    for (ClientQueuePair qp : qps) {
      messages += qp.finished();
    }
    return messages;
  }

  private PerfResult.Latency latency() {
    double perMicro = workload.isPingPong() ? 2e3 : 1e3;
    return new PerfResult.Latency(
        latencies.getMinValue() / perMicro,
        latencies.getValueAtPercentile(50) / perMicro,
        latencies.getValueAtPercentile(99) / perMicro,
        latencies.getValueAtPercentile(99.9) / perMicro,
        latencies.getMaxValue() / perMicro);
  }
}
