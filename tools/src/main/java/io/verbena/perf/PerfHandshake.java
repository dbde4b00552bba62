package io.verbena.perf;

import java.nio.ByteBuffer;

/**
 * The private data of each of a client's connections: the control connection first, then one for
 * each data queue pair, in order.
 *
 * <pre>
 * "VPRF" | version:1 | operation:1 | flags:1 | queue pairs:2 | index:2 | size:8 | token:8
 * </pre>
 *
 * @param token ties a client's connections together
 * @param qpIndex the index of a data queue pair, or {@link PerfResources#CONTROL}
 */
@SuppressWarnings("EnumOrdinal") // Operation keeps its order
record PerfHandshake(PerfWorkload workload, long token, int qpIndex) {
  private static final int MAGIC = 0x5650_5246;
  private static final byte VERSION = 1;
  private static final int BYTES = 27;
  private static final int LATENCY = 1;
  private static final int VERIFY = 2;

  /** Throws {@link IllegalArgumentException}, with a sentence for the client. */
  static PerfHandshake from(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    if (bytes.length < BYTES || in.getInt() != MAGIC) {
      throw new IllegalArgumentException("This port serves only verbena perf.");
    }
    int version = Byte.toUnsignedInt(in.get());
    if (version != VERSION) {
      throw new IllegalArgumentException(
          "The client speaks version %d and the listener %d: run the same Verbena at both ends."
              .formatted(version, VERSION));
    }
    int operation = Byte.toUnsignedInt(in.get());
    int flags = Byte.toUnsignedInt(in.get());
    if (operation >= PerfOperation.values().length || (flags & ~(LATENCY | VERIFY)) != 0) {
      throw new IllegalArgumentException(
          "Operation %d with flags %d is unknown.".formatted(operation, flags));
    }
    int queuePairs = in.getChar();
    int qpIndex = in.getChar();
    PerfWorkload workload =
        new PerfWorkload(
            PerfOperation.values()[operation],
            in.getLong(),
            queuePairs,
            (flags & LATENCY) != 0,
            (flags & VERIFY) != 0);
    return new PerfHandshake(workload, in.getLong(), qpIndex);
  }

  PerfHandshake forQp(int index) {
    return new PerfHandshake(workload, token, index);
  }

  byte[] toBytes() {
    return ByteBuffer.allocate(BYTES)
        .putInt(MAGIC)
        .put(VERSION)
        .put((byte) workload.operation().ordinal())
        .put((byte) ((workload.latency() ? LATENCY : 0) | (workload.verify() ? VERIFY : 0)))
        .putChar((char) workload.queuePairs())
        .putChar((char) qpIndex)
        .putLong(workload.size())
        .putLong(token)
        .array();
  }
}
