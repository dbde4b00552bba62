package io.verbena.packet.header;

/** The first byte of an AETH: three bits of kind, then a credit count, RNR timer or NAK code. */
public final class AethSyndrome {
  public static final int ACK = 0x00;
  public static final int RNR_NAK = 0x20;
  public static final int NAK = 0x60;

  public static final int NAK_PSN_SEQUENCE = NAK;
  public static final int NAK_INVALID_REQUEST = NAK | 1;
  public static final int NAK_REMOTE_ACCESS = NAK | 2;
  public static final int NAK_REMOTE_OPERATIONAL = NAK | 3;

  /** The credit count of a responder that does not count its receives. */
  public static final int NO_CREDITS = -1;

  private static final int NO_CREDITS_CODE = 31;

  private AethSyndrome() {}

  /** {@link #ACK}, {@link #RNR_NAK}, {@link #NAK}, or a reserved value. */
  public static int kind(int syndrome) {
    return syndrome & 0xE0;
  }

  /** An ACK that advertises as many of {@code receives} as the code can express. */
  public static int ack(int receives) {
    if (receives == NO_CREDITS) {
      return NO_CREDITS_CODE;
    }
    if (receives < 2) {
      return receives;
    }
    int log = 31 - Integer.numberOfLeadingZeros(receives);
    return Math.min(2 * log + (receives >> (log - 1) & 1), NO_CREDITS_CODE - 1);
  }

  /** The receives that an ACK advertises, or {@link #NO_CREDITS}. */
  public static int credits(int syndrome) {
    int code = syndrome & 0x1F;
    return code == NO_CREDITS_CODE ? NO_CREDITS : halfOctaves(code);
  }

  public static int rnrNak(int timerCode) {
    return RNR_NAK | timerCode;
  }

  /** The least wait that an RNR NAK asks for: 10 µs for code 1, up to 655.36 ms for code 0. */
  public static long rnrDelayNanos(int syndrome) {
    int code = syndrome & 0x1F;
    return 10_000L * halfOctaves(code == 0 ? 32 : code);
  }

  /** Credits and RNR timers share one scale: 0, 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on. */
  private static int halfOctaves(int code) {
    return code < 2 ? code : (2 + (code & 1)) << (code / 2 - 1);
  }
}
