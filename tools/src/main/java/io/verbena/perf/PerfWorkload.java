package io.verbena.perf;

/**
 * The messages of a run. Both ends derive their queues and memory from it, so its checks are also
 * the bound on what a client can make a listener allocate.
 *
 * @param size the bytes of one message
 * @param latency one message at a time, each one timed, instead of a full queue
 * @param verify whether every byte is compared where it arrives
 */
public record PerfWorkload(
    PerfOperation operation, long size, int queuePairs, boolean latency, boolean verify) {
  public static final long MAX_BYTES = 1L << 31;
  public static final int MAX_QUEUE_PAIRS = 256;

  private static final long BYTES_IN_FLIGHT = 4 << 20;
  private static final int MAX_DEPTH = 512;
  private static final int MIN_SHARED_DEPTH = 16;

  /** A prime above any depth, so that a READ never brings what its slot already holds. */
  private static final int READ_SHIFTS = 521;

  /** Throws {@link IllegalArgumentException}, with a sentence for the user. */
  public PerfWorkload {
    if (size < 0 || size > MAX_BYTES) {
      throw new IllegalArgumentException("--size is " + size + ": use 0 to 2GiB.");
    }
    if (operation == PerfOperation.ATOMIC && size != Long.BYTES) {
      throw new IllegalArgumentException(
          "--size is " + size + ", but an atomic is always 8 bytes: leave --size out.");
    }
    if (queuePairs < 1 || queuePairs > MAX_QUEUE_PAIRS) {
      throw new IllegalArgumentException(
          "--qps is " + queuePairs + ": use 1 to " + MAX_QUEUE_PAIRS + ".");
    }
    if (verify && size * queuePairs > MAX_BYTES) {
      throw new IllegalArgumentException(
          "--verify needs a buffer for each queue pair, and %d of %d bytes are above 2GiB: lower --qps or --size."
              .formatted(queuePairs, size));
    }
  }

  /** How many messages one queue pair has under way. */
  int depth() {
    if (latency) {
      return 1;
    }
    long bytes = Math.max(size, 1);
    int alone = Math.clamp(BYTES_IN_FLIGHT / bytes, 2, MAX_DEPTH);
    int shared = Math.max(alone / queuePairs, Math.min(alone, MIN_SHARED_DEPTH));
    return verify ? (int) Math.min(shared, MAX_BYTES / (bytes * queuePairs)) : shared;
  }

  /** The depth of a queue that serves the peer's messages: with room to spare, against RNR. */
  int servingDepth() {
    return verify ? depth() : Math.max(2 * depth(), MIN_SHARED_DEPTH);
  }

  boolean isPingPong() {
    return latency && operation == PerfOperation.SEND;
  }

  /** Whether each message uses up one of the listener's receives. */
  boolean isReceived() {
    return operation == PerfOperation.SEND || isAnswered();
  }

  /** Whether the listener answers each message: as the pong, or to free a slot it has compared. */
  boolean isAnswered() {
    return isPingPong() || (verify && operation.pushes());
  }

  long answerSize() {
    return isPingPong() ? size : 0;
  }

  /** The offset of a message in memory. Messages that nobody compares all share one place. */
  long slot(int qpIndex, long sequence) {
    return verify ? ((long) qpIndex * depth() + sequence % depth()) * size : 0;
  }

  /** The offset in the listener's memory that a WRITE, READ or atomic names. */
  long target(int qpIndex, long sequence) {
    return switch (operation) {
      case WRITE, SEND -> slot(qpIndex, sequence);
      case READ -> verify ? sequence % READ_SHIFTS * Long.BYTES : 0;
      case ATOMIC -> (long) qpIndex * Long.BYTES;
    };
  }

  long clientBytes() {
    return Math.max(verify ? size * depth() * queuePairs : size, 1);
  }

  long listenerBytes() {
    return switch (operation) {
      case WRITE, SEND -> clientBytes();
      case READ -> size + READ_SHIFTS * Long.BYTES;
      case ATOMIC -> (long) queuePairs * Long.BYTES;
    };
  }

  @Override
  public String toString() {
    return "%s %s, %d-byte messages, %d queue pair%s"
        .formatted(
            operation,
            latency ? "latency" : "bandwidth",
            size,
            queuePairs,
            queuePairs == 1 ? "" : "s");
  }
}
