package io.verbena.packet.mad;

/**
 * The vendor classes that carry an OUI, and the one message of Verbena's own: a Get by which a
 * queue pair asks which extensions its peer has.
 */
public final class VendorMad {
  public static final int DATA_OFFSET = 40;
  public static final MadField OUI = new MadField("OUI", 37 * 8, 24);

  /** A locally administered identifier, which the IEEE gives to nobody: 02, then "VB". */
  public static final int VERBENA_OUI = 0x025642;

  public static final int VERBENA_CLASS = 0x4E;
  public static final int VERBENA_CLASS_VERSION = 1;
  public static final int EXTENSIONS_ATTRIBUTE = 0x0010;

  /** The extensions that the sender has. Bits that a receiver does not know are ignored. */
  public static final MadField EXTENSIONS = new MadField("Extensions", DATA_OFFSET * 8, 64);

  public static final long MASKED_ATOMICS = 1;
  public static final long SELECTIVE_REPEAT = 2;

  /** What the sender's socket can queue, or 0 if it does not say. */
  public static final MadField RECEIVE_BUFFER = new MadField("ReceiveBufferBytes", 48 * 8, 32);

  /** The sender's congestion controls, the preferred one first: names with commas, then zeros. */
  public static final MadField CONGESTION_CONTROLS =
      new MadField("CongestionControls", 56 * 8, 136 * 8);

  /**
   * The largest path MTU, in bytes, of the sender's route to the receiver; 0 if it does not say.
   */
  public static final MadField CARRIED_MTU = new MadField("CarriedMTU", 52 * 8, 16);

  private VendorMad() {}

  public static boolean hasOui(int managementClass) {
    return managementClass >= 0x30 && managementClass <= 0x4F;
  }
}
