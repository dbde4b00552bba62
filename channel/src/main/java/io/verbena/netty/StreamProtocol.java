package io.verbena.netty;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Version 1 of the stream's wire format, which docs/netty.md describes. A message is a SEND whose
 * payload is stream data, and whose immediate is this header:
 *
 * <pre>
 *  31 30   29    28    27 ........ 17   16 ......... 0
 * | zero | FIN | BULK | window, in KiB | granted slots |
 * </pre>
 *
 * <p>A list of slots has a bit for each, the oldest lowest and set if it is large, under a leading
 * one.
 */
final class StreamProtocol {
  static final int VERSION = 1;

  /** The receives that each end keeps posted. They start small. */
  static final int SLOTS = 16;

  static final int SMALL_SLOT_BYTES = 2 << 10;
  static final int LARGE_SLOT_BYTES = 64 << 10;

  /** The most bytes that may have been sent and not yet read by the peer's pipeline. */
  static final int WINDOW_BYTES = 1 << 20;

  static final int NO_SLOTS = 1;
  static final int FIRST_SLOTS = 1 << SLOTS;

  /** Asks that this message's slot be posted again as a large one. */
  static final int BULK = 1 << 28;

  /** No data follows this message's. */
  static final int FIN = 1 << 29;

  /** What a SEND with no immediate stands for. Its packets are all alike, and so share trains. */
  static final int IMPLIED_HEADER = BULK | NO_SLOTS;

  static final int WINDOW_UNIT = 1 << 10;

  private static final int WINDOW_SHIFT = SLOTS + 1;
  private static final byte[] MAGIC = "VBNS".getBytes(StandardCharsets.US_ASCII);

  private StreamProtocol() {}

  /** The private data of a request, a reply or a rejection. */
  static byte[] hello() {
    return ByteBuffer.allocate(MAGIC.length + 1).put(MAGIC).put((byte) VERSION).array();
  }

  /** Why a peer with this private data cannot be talked to, or null if it can. */
  static @Nullable String objectionTo(byte[] hello) {
    if (!isHello(hello)) {
      return "the peer is not an RdmaChannel or RdmaServerChannel";
    }
    int version = Byte.toUnsignedInt(hello[MAGIC.length]);
    return version == VERSION
        ? null
        : "the peer has version %d of the stream protocol, and this end has %d"
            .formatted(version, VERSION);
  }

  static boolean isHello(byte[] data) {
    return data.length > MAGIC.length
        && Arrays.equals(data, 0, MAGIC.length, MAGIC, 0, MAGIC.length);
  }

  static int header(int slots, int windowBytes) {
    return slots | (windowBytes / WINDOW_UNIT) << WINDOW_SHIFT;
  }

  static boolean isWellFormed(int header) {
    return header >>> 30 == 0 && slotsOf(header) != 0;
  }

  static int slotsOf(int header) {
    return header & ((1 << WINDOW_SHIFT) - 1);
  }

  static int windowBytesOf(int header) {
    return ((header & (BULK - 1)) >>> WINDOW_SHIFT) * WINDOW_UNIT;
  }

  static int count(int slots) {
    return Integer.SIZE - 1 - Integer.numberOfLeadingZeros(slots);
  }

  static boolean anyLarge(int slots) {
    return Integer.bitCount(slots) > 1;
  }

  static int bytesOfFirst(int slots) {
    return (slots & 1) == 0 ? SMALL_SLOT_BYTES : LARGE_SLOT_BYTES;
  }

  static int single(boolean large) {
    return large ? 0b11 : 0b10;
  }

  static int concat(int older, int newer) {
    return (older ^ Integer.highestOneBit(older)) | newer << count(older);
  }

  static ProtocolException violation(String what) {
    return new ProtocolException("The peer broke the stream's protocol: " + what + ".");
  }
}
