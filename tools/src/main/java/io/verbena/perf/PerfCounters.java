package io.verbena.perf;

import com.sun.management.ThreadMXBean;
import io.verbena.verbs.Counter;
import io.verbena.verbs.Device;
import io.verbena.verbs.VerbsException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;

/**
 * What one end of a run has counted: packets, heap and comparisons. The listener sends its own to
 * the client on request.
 *
 * @param allocatedBytes of the heap, by all threads of the JVM
 * @param compared messages whose bytes this end compared
 * @param mismatched those of them that were wrong
 */
public record PerfCounters(
    long packetsSent,
    long packetsReceived,
    long retransmittedPackets,
    long allocatedBytes,
    long compared,
    long mismatched) {
  /** In place of what a device does not count. */
  public static final long UNKNOWN = -1;

  static final int BYTES = 6 * Long.BYTES;

  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  static PerfCounters of(Device device, long compared, long mismatched) {
    return new PerfCounters(
        count(device, Counter.PACKETS_SENT),
        count(device, Counter.PACKETS_RECEIVED),
        count(device, Counter.RETRANSMITTED_PACKETS),
        THREADS.getTotalThreadAllocatedBytes(),
        compared,
        mismatched);
  }

  private static long count(Device device, Counter counter) {
    try {
      return device.counter(counter);
    } catch (VerbsException _) {
      return UNKNOWN;
    }
  }

  private static long difference(long end, long start) {
    return end == UNKNOWN || start == UNKNOWN ? UNKNOWN : end - start;
  }

  static PerfCounters from(ByteBuffer in) {
    return new PerfCounters(
        in.getLong(0),
        in.getLong(8),
        in.getLong(16),
        in.getLong(24),
        in.getLong(32),
        in.getLong(40));
  }

  void writeTo(ByteBuffer out) {
    out.putLong(0, packetsSent)
        .putLong(8, packetsReceived)
        .putLong(16, retransmittedPackets)
        .putLong(24, allocatedBytes)
        .putLong(32, compared)
        .putLong(40, mismatched);
  }

  /** The costs since {@code start}. Comparisons stay totals: an error in the warm-up counts. */
  PerfCounters since(PerfCounters start) {
    return new PerfCounters(
        difference(packetsSent, start.packetsSent),
        difference(packetsReceived, start.packetsReceived),
        difference(retransmittedPackets, start.retransmittedPackets),
        allocatedBytes - start.allocatedBytes,
        compared,
        mismatched);
  }
}
