package io.verbena.bench;

import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Reads numbers out of what programs print. A missing number throws {@link
 * IllegalArgumentException}.
 */
final class OutputParser {
  private static final String NUMBER = "(\\d+(?:\\.\\d+)?(?:[eE][-+]?\\d+)?)";

  private OutputParser() {}

  /** Reads a field of the flat object that {@code verbena perf --json} prints. */
  static double jsonNumber(String output, String field) {
    return Double.parseDouble(find(output, '"' + field + "\":" + NUMBER).group(1));
  }

  /**
   * Returns the bytes allocated for each packet sent or received, at the end whose fields have this
   * prefix.
   */
  static double bytesPerPacket(String output, String prefix) {
    return jsonNumber(output, prefix + "allocated_bytes")
        / (jsonNumber(output, prefix + "packets_sent")
            + jsonNumber(output, prefix + "packets_received"));
  }

  /**
   * Returns a queue pair's heap and native memory together, from what {@code ManyQueuePairs}
   * prints.
   */
  static double kibibytesPerQueuePair(String output) {
    return (jsonNumber(output, "heap_bytes") + jsonNumber(output, "native_bytes"))
        / jsonNumber(output, "queue_pairs")
        / 1024;
  }

  /** Reads the receiver's speed, which leaves out what is still in buffers. */
  static double iperf3Gigabits(String output) {
    return Double.parseDouble(find(output, NUMBER + " Mbits/sec +receiver").group(1)) / 1000;
  }

  /** Reads a column, from 0, of the line of figures that perftest prints. */
  static double perftestColumn(String output, int column) {
    return Double.parseDouble(
        find(output, "(?m)^(?:\\s+[\\d.]+){" + column + "}\\s+" + NUMBER).group(1));
  }

  static double perftestGigabits(String output) {
    return perftestColumn(output, 3);
  }

  static double pingPongHalfTrip(String output) {
    return Double.parseDouble(find(output, NUMBER + " usec/iter").group(1)) / 2;
  }

  static double qperfMicroseconds(String output) {
    Matcher latency = find(output, "latency += +" + NUMBER + " (ns|us|ms)");
    double scale = Map.of("ns", 1e-3, "ms", 1e3).getOrDefault(latency.group(2), 1.0);
    return scale * Double.parseDouble(latency.group(1));
  }

  /**
   * Reads the end of the last line that holds only numbers, so that a late warning does no harm.
   */
  static double lastNumber(String output) {
    String lastFirst = String.join("\n", output.lines().toList().reversed());
    return Double.parseDouble(find(lastFirst, "(?m)^(?:[\\d. ]* )?" + NUMBER + " *$").group(1));
  }

  /**
   * Reads all threads' user and system time from /proc/PID/stat, where the process's name may hold
   * anything.
   */
  static long cpuTicks(String stat) {
    Matcher times = find(stat, ".*\\)(?: \\S+){11} (\\d+) (\\d+)");
    return Long.parseLong(times.group(1)) + Long.parseLong(times.group(2));
  }

  /** Reads the resident memory from /proc/PID/status, which has none for a zombie. */
  static double residentMebibytes(String status) {
    return Double.parseDouble(find(status, "VmRSS:\\s*(\\d+) kB").group(1)) / 1024;
  }

  /** Reads the cores that a process may use from /proc/PID/status. */
  static List<Integer> allowedCores(String status) {
    return Pattern.compile("(\\d+)(?:-(\\d+))?")
        .matcher(find(status, "Cpus_allowed_list:\\s*(\\S+)").group(1))
        .results()
        .flatMapToInt(
            range ->
                IntStream.rangeClosed(
                    Integer.parseInt(range.group(1)),
                    Integer.parseInt(range.group(range.group(2) == null ? 1 : 2))))
        .boxed()
        .toList();
  }

  private static Matcher find(String output, String form) {
    Matcher matcher = Pattern.compile(form).matcher(output);
    if (!matcher.find()) {
      throw new IllegalArgumentException("Found no %s in:%n%s".formatted(form, output));
    }
    return matcher;
  }
}
