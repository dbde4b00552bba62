package io.verbena.perf;

import io.verbena.verbs.CongestionStatus;
import io.verbena.verbs.IoMode;
import io.verbena.verbs.Mtu;
import java.util.Optional;

/**
 * The measured period of a run. It starts and ends with nothing under way.
 *
 * @param messages those that completed in it
 * @param warmUpMessages those that completed before it
 * @param congestion of the first queue pair, at the end
 */
public record PerfResult(
    PerfWorkload workload,
    String device,
    IoMode io,
    Mtu pathMtu,
    double seconds,
    long messages,
    long warmUpMessages,
    Optional<Latency> latency,
    Optional<CongestionStatus> congestion,
    PerfCounters client,
    PerfCounters listener) {

  /** In microseconds: half a round trip for SEND, and from post to completion for the rest. */
  public record Latency(double min, double p50, double p99, double p999, double max) {}

  public double messagesPerSecond() {
    return messages / seconds;
  }

  /** Of payload, in one direction. */
  public double gigabitsPerSecond() {
    return messagesPerSecond() * workload.size() * Byte.SIZE / 1e9;
  }

  /** By both ends, since it is the listener that resends READ responses. */
  public long retransmittedPackets() {
    return Math.min(client.retransmittedPackets(), listener.retransmittedPackets())
            == PerfCounters.UNKNOWN
        ? PerfCounters.UNKNOWN
        : client.retransmittedPackets() + listener.retransmittedPackets();
  }

  /** The messages, warm-up included, that were not shown to have arrived intact. */
  public long unverifiedMessages() {
    PerfCounters verifier = workload.operation().pushes() ? listener : client;
    return Math.abs(warmUpMessages + messages - verifier.compared()) + verifier.mismatched();
  }

  public boolean verified() {
    return workload.verify() && unverifiedMessages() == 0;
  }
}
