package io.verbena.cli;

import io.verbena.cli.output.JsonObject;
import io.verbena.perf.PerfCounters;
import io.verbena.perf.PerfOperation;
import io.verbena.perf.PerfResult;
import io.verbena.perf.PerfWorkload;
import io.verbena.verbs.IoMode;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A run's result, for a person or for a program. */
final class PerfReport {
  private static final MathContext SIX_DIGITS = new MathContext(6);

  private PerfReport() {}

  static void printText(PrintWriter out, PerfResult result) {
    PerfWorkload workload = result.workload();
    out.printf(
        "%s, %s, path MTU %s%n",
        workload,
        result.io() == IoMode.LIBIBVERBS ? result.device() : result.io(),
        result.pathMtu());
    result
        .latency()
        .ifPresent(
            latency ->
                out.printf(
                    Locale.ROOT,
                    "  %s: p50 %.2f us, p99 %.2f us, p99.9 %.2f us, max %.2f us%n",
                    workload.operation() == PerfOperation.SEND ? "half round trip" : "round trip",
                    latency.p50(),
                    latency.p99(),
                    latency.p999(),
                    latency.max()));
    out.printf(
        Locale.ROOT,
        "  %.3f Gbit/s, %,.1f messages/s%n  %,d messages in %.2f s%s%n",
        result.gigabitsPerSecond(),
        result.messagesPerSecond(),
        result.messages(),
        result.seconds(),
        result.retransmittedPackets() == PerfCounters.UNKNOWN
            ? ""
            : String.format(
                Locale.ROOT, ", %,d packets retransmitted", result.retransmittedPackets()));
    result
        .congestion()
        .map(
            how -> CongestionOptions.describe(how.selectiveRepeat(), how.algorithm(), how.reason()))
        .ifPresent(text -> out.println("  " + text));
    if (workload.verify()) {
      out.println("  verified: " + result.verified());
    }
  }

  static JsonObject toJson(PerfResult result) {
    PerfWorkload workload = result.workload();
    JsonObject json =
        new JsonObject()
            .put("operation", workload.operation())
            .put("size", workload.size())
            .put("qps", workload.queuePairs())
            .put("device", result.device())
            .put("io", result.io().toString())
            .put("path_mtu", result.pathMtu().bytes())
            .put("seconds", rounded(result.seconds()))
            .put("messages", result.messages())
            .put("gbit_per_s", rounded(result.gigabitsPerSecond()))
            .put("messages_per_s", rounded(result.messagesPerSecond()))
            .put("retransmitted_packets", ifKnown(result.retransmittedPackets()));
    if (result.congestion().isPresent()) {
      json.put("congestion_control", result.congestion().get().algorithm())
          .put("selective_repeat", result.congestion().get().selectiveRepeat());
    }
    if (result.latency().isPresent()) {
      PerfResult.Latency latency = result.latency().get();
      json.put("min_us", rounded(latency.min()))
          .put("p50_us", rounded(latency.p50()))
          .put("p99_us", rounded(latency.p99()))
          .put("p999_us", rounded(latency.p999()))
          .put("max_us", rounded(latency.max()));
    }
    if (workload.verify()) {
      json.put("verified", result.verified());
    }
    putCounters(json, "", result.client());
    putCounters(json, "listener_", result.listener());
    return json;
  }

  private static void putCounters(JsonObject json, String prefix, PerfCounters counters) {
    json.put(prefix + "packets_sent", ifKnown(counters.packetsSent()))
        .put(prefix + "packets_received", ifKnown(counters.packetsReceived()))
        .put(prefix + "allocated_bytes", counters.allocatedBytes());
  }

  private static BigDecimal rounded(double value) {
    return BigDecimal.valueOf(value).round(SIX_DIGITS);
  }

  private static @Nullable Long ifKnown(long count) {
    return count == PerfCounters.UNKNOWN ? null : count;
  }
}
