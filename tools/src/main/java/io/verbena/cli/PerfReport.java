package io.verbena.cli;

import com.fasterxml.jackson.core.JsonGenerator;
import io.verbena.perf.PerfCounters;
import io.verbena.perf.PerfOperation;
import io.verbena.perf.PerfResult;
import io.verbena.perf.PerfWorkload;
import io.verbena.verbs.IoMode;
import java.io.IOException;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;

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
    out.flush();
  }

  static void writeFields(JsonGenerator json, PerfResult result) throws IOException {
    PerfWorkload workload = result.workload();
    json.writeStringField("operation", workload.operation().toString());
    json.writeNumberField("size", workload.size());
    json.writeNumberField("qps", workload.queuePairs());
    json.writeStringField("device", result.device());
    json.writeStringField("io", result.io().toString());
    json.writeNumberField("path_mtu", result.pathMtu().bytes());
    writeRounded(json, "seconds", result.seconds());
    json.writeNumberField("messages", result.messages());
    writeRounded(json, "gbit_per_s", result.gigabitsPerSecond());
    writeRounded(json, "messages_per_s", result.messagesPerSecond());
    writeCount(json, "retransmitted_packets", result.retransmittedPackets());
    if (result.congestion().isPresent()) {
      json.writeStringField("congestion_control", result.congestion().get().algorithm());
      json.writeBooleanField("selective_repeat", result.congestion().get().selectiveRepeat());
    }
    if (result.latency().isPresent()) {
      PerfResult.Latency latency = result.latency().get();
      writeRounded(json, "min_us", latency.min());
      writeRounded(json, "p50_us", latency.p50());
      writeRounded(json, "p99_us", latency.p99());
      writeRounded(json, "p999_us", latency.p999());
      writeRounded(json, "max_us", latency.max());
    }
    if (workload.verify()) {
      json.writeBooleanField("verified", result.verified());
    }
    writeTally(json, "", result.client());
    writeTally(json, "listener_", result.listener());
  }

  private static void writeTally(JsonGenerator json, String prefix, PerfCounters tally)
      throws IOException {
    writeCount(json, prefix + "packets_sent", tally.packetsSent());
    writeCount(json, prefix + "packets_received", tally.packetsReceived());
    json.writeNumberField(prefix + "allocated_bytes", tally.allocatedBytes());
  }

  private static void writeRounded(JsonGenerator json, String name, double value)
      throws IOException {
    json.writeFieldName(name);
    json.writeNumber(BigDecimal.valueOf(value).round(SIX_DIGITS).toPlainString());
  }

  private static void writeCount(JsonGenerator json, String name, long count) throws IOException {
    json.writeObjectField(name, count == PerfCounters.UNKNOWN ? null : count);
  }
}
