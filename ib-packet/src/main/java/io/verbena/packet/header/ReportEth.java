package io.verbena.packet.header;

/**
 * Verbena's own header, which follows the AETH of a REPORT. The payload after it is a bitmap: the
 * top bit of its first byte says whether the responder holds the first PSN that is not
 * acknowledged, and so on.
 *
 * <pre>
 *  0 | E | reserved | PSN field of the PROBE that is answered, if E is set |
 *  4 | Hop                                                                 |
 *  8 | Queue bytes (8 bytes)                                               |
 * 16 | Sent bytes (8 bytes)                                                |
 * 24 | Time in nanoseconds (8 bytes)                                       |
 * 32 | Bits a second, or 0 if no switch stamped the request (8 bytes)      |
 * </pre>
 */
public final class ReportEth extends HeaderView<ReportEth> {
  public static final int LENGTH = 40;
  public static final int NO_PROBE = -1;

  private static final int ECHO = 0x8000_0000;

  /** The number of the PROBE that is answered, or {@link #NO_PROBE}. */
  public int probe() {
    return (i32(0) & ECHO) == 0 ? NO_PROBE : low24(0);
  }

  public int hop() {
    return i32(4);
  }

  public long queueBytes() {
    return i64(8);
  }

  public long sentBytes() {
    return i64(16);
  }

  public long timeNanos() {
    return i64(24);
  }

  public long bitsPerSecond() {
    return i64(32);
  }

  public void set(
      int probe, int hop, long queueBytes, long sentBytes, long timeNanos, long bitsPerSecond) {
    put32(0, probe == NO_PROBE ? 0 : ECHO | probe);
    put32(4, hop);
    put64(8, queueBytes);
    put64(16, sentBytes);
    put64(24, timeNanos);
    put64(32, bitsPerSecond);
  }
}
