package io.verbena.packet.mad;

/**
 * The header of the Reliable Multi-Packet Protocol, which follows the common header in the classes
 * that use it. The class's own header comes next, and is repeated in every segment.
 */
public final class Rmpp {
  public static final int CURRENT_VERSION = 1;

  /** Where the header ends, and the part that a payload length counts begins. */
  public static final int END = 36;

  // Values of TYPE.
  public static final int DATA = 1;
  public static final int ACK = 2;
  public static final int STOP = 3;
  public static final int ABORT = 4;

  // Values of STATUS.
  public static final int RESOURCES_EXHAUSTED = 1;
  public static final int TOTAL_TIME_TOO_LONG = 118;
  public static final int INCONSISTENT_LENGTH = 119;
  public static final int INCONSISTENT_FIRST = 120;
  public static final int BAD_TYPE = 121;
  public static final int WINDOW_TOO_SMALL = 122;
  public static final int SEGMENT_TOO_BIG = 123;
  public static final int UNSUPPORTED_VERSION = 125;
  public static final int TOO_MANY_RETRIES = 126;

  /** The value of RESPONSE_TIME that promises nothing. */
  public static final int NO_RESPONSE_TIME = 0x1F;

  public static final MadLayout LAYOUT = new MadLayout("RMPP", Mad.HEADER_LENGTH);
  public static final MadField VERSION = LAYOUT.bytes("RMPPVersion", 0, 1);
  public static final MadField TYPE = LAYOUT.bytes("RMPPType", 1, 1);
  public static final MadField RESPONSE_TIME = LAYOUT.bits("RRespTime", 2, 0, 5);
  public static final MadField LAST = LAYOUT.bits("Last", 2, 5, 1);
  public static final MadField FIRST = LAYOUT.bits("First", 2, 6, 1);
  public static final MadField ACTIVE = LAYOUT.bits("Active", 2, 7, 1);
  public static final MadField STATUS = LAYOUT.bytes("RMPPStatus", 3, 1);
  public static final MadField SEGMENT = LAYOUT.bytes("SegmentNumber", 4, 4);

  /** PayloadLength in the first and last DATA; NewWindowLast in an ACK. */
  public static final MadField LENGTH_OR_WINDOW = LAYOUT.bytes("PayloadLength/NewWindowLast", 8, 4);

  private Rmpp() {}

  public static boolean isUsedBy(int managementClass) {
    return dataOffset(managementClass) > Mad.HEADER_LENGTH;
  }

  /** Where the data starts: after the RMPP and class headers, if the class has them. */
  public static int dataOffset(int managementClass) {
    return switch (managementClass) {
      case 0x03 -> 56; // Subnet administration.
      case 0x06, 0x10, 0x12 -> 64; // Device management and administration, and boot information.
      default -> VendorMad.hasOui(managementClass) ? VendorMad.DATA_OFFSET : Mad.HEADER_LENGTH;
    };
  }
}
