package io.verbena.packet.mad;

/** The attributes of the performance management class that a port serves. */
public final class PmaFields {
  public static final int MGMT_CLASS = 0x04;
  public static final int CLASS_VERSION = 1;

  public static final int CLASS_PORT_INFO = 0x0001;
  public static final int PORT_COUNTERS = 0x0012;
  public static final int PORT_COUNTERS_EXTENDED = 0x001D;

  /** The bit of CAPABILITY_MASK for 64-bit data and packet counters, without the IETF ones. */
  public static final int EXTENDED_WIDTH_NO_IETF = 1 << 10;

  /** The bit of CAPABILITY_MASK by which port 255 stands for the sum of all. */
  public static final int ALL_PORT_SELECT = 1 << 8;

  private static final int DATA_OFFSET = 64;

  private static final MadLayout INFO = new MadLayout("ClassPortInfo", DATA_OFFSET);
  public static final MadField BASE_VERSION = INFO.bytes("BaseVersion", 0, 1);
  public static final MadField INFO_CLASS_VERSION = INFO.bytes("ClassVersion", 1, 1);
  public static final MadField CAPABILITY_MASK = INFO.bytes("CapabilityMask", 2, 2);
  public static final MadField RESPONSE_TIME = INFO.bits("RespTimeValue", 7, 3, 5);

  // Both counter attributes start with these two. Data is counted in words of four bytes.
  private static final MadLayout NARROW = new MadLayout("PortCounters", DATA_OFFSET);
  public static final MadField PORT_SELECT = NARROW.bytes("PortSelect", 1, 1);
  public static final MadField COUNTER_SELECT = NARROW.bytes("CounterSelect", 2, 2);
  public static final MadField SYMBOL_ERRORS = NARROW.bytes("SymbolErrorCounter", 4, 2);
  public static final MadField LINK_ERROR_RECOVERIES =
      NARROW.bytes("LinkErrorRecoveryCounter", 6, 1);
  public static final MadField LINK_DOWNED = NARROW.bytes("LinkDownedCounter", 7, 1);
  public static final MadField RCV_ERRORS = NARROW.bytes("PortRcvErrors", 8, 2);
  public static final MadField RCV_REMOTE_PHYSICAL_ERRORS =
      NARROW.bytes("PortRcvRemotePhysicalErrors", 10, 2);
  public static final MadField RCV_SWITCH_RELAY_ERRORS =
      NARROW.bytes("PortRcvSwitchRelayErrors", 12, 2);
  public static final MadField XMIT_DISCARDS = NARROW.bytes("PortXmitDiscards", 14, 2);
  public static final MadField XMIT_CONSTRAINT_ERRORS =
      NARROW.bytes("PortXmitConstraintErrors", 16, 1);
  public static final MadField RCV_CONSTRAINT_ERRORS =
      NARROW.bytes("PortRcvConstraintErrors", 17, 1);
  public static final MadField LOCAL_LINK_INTEGRITY_ERRORS =
      NARROW.bits("LocalLinkIntegrityErrors", 19, 0, 4);
  public static final MadField EXCESSIVE_BUFFER_OVERRUNS =
      NARROW.bits("ExcessiveBufferOverrunErrors", 19, 4, 4);
  public static final MadField VL15_DROPPED = NARROW.bytes("VL15Dropped", 22, 2);
  public static final MadField XMIT_DATA = NARROW.bytes("PortXmitData", 24, 4);
  public static final MadField RCV_DATA = NARROW.bytes("PortRcvData", 28, 4);
  public static final MadField XMIT_PKTS = NARROW.bytes("PortXmitPkts", 32, 4);
  public static final MadField RCV_PKTS = NARROW.bytes("PortRcvPkts", 36, 4);

  private static final MadLayout WIDE = new MadLayout("PortCountersExtended", DATA_OFFSET);
  public static final MadField WIDE_XMIT_DATA = WIDE.bytes("PortXmitData", 8, 8);
  public static final MadField WIDE_RCV_DATA = WIDE.bytes("PortRcvData", 16, 8);
  public static final MadField WIDE_XMIT_PKTS = WIDE.bytes("PortXmitPkts", 24, 8);
  public static final MadField WIDE_RCV_PKTS = WIDE.bytes("PortRcvPkts", 32, 8);

  private PmaFields() {}
}
